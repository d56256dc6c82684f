c_compiler: [gcc]
c_compiler_version: ["14"]
# The oldest glibc that the package and the tarball run on: RHEL 8's.
c_stdlib: [sysroot]
c_stdlib_version: ["2.28"]
