<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE topology SYSTEM "hwloc2.dtd">
<topology version="2.0">
  <object type="Machine" os_index="0" cpuset="0x00002527" complete_cpuset="0x00002527" nodeset="0x00000101" complete_nodeset="0x00000101" allowed_cpuset="0x00002527" allowed_nodeset="0x00000101">
    <object type="Package" os_index="0" cpuset="0x00000507" complete_cpuset="0x00000507" nodeset="0x00000001" complete_nodeset="0x00000001">
      <object type="NUMANode" os_index="0" cpuset="0x00000507" complete_cpuset="0x00000507" nodeset="0x00000001" complete_nodeset="0x00000001" local_memory="1073741824"/>
      <object type="Core" os_index="0" cpuset="0x00000101" complete_cpuset="0x00000101" nodeset="0x00000001" complete_nodeset="0x00000001">
        <object type="PU" os_index="0" cpuset="0x00000001" complete_cpuset="0x00000001" nodeset="0x00000001" complete_nodeset="0x00000001"/>
        <object type="PU" os_index="8" cpuset="0x00000100" complete_cpuset="0x00000100" nodeset="0x00000001" complete_nodeset="0x00000001"/>
      </object>
      <object type="Core" os_index="1" cpuset="0x00000002" complete_cpuset="0x00000002" nodeset="0x00000001" complete_nodeset="0x00000001">
        <object type="PU" os_index="1" cpuset="0x00000002" complete_cpuset="0x00000002" nodeset="0x00000001" complete_nodeset="0x00000001"/>
      </object>
      <object type="Core" os_index="2" cpuset="0x00000404" complete_cpuset="0x00000404" nodeset="0x00000001" complete_nodeset="0x00000001">
        <object type="PU" os_index="2" cpuset="0x00000004" complete_cpuset="0x00000004" nodeset="0x00000001" complete_nodeset="0x00000001"/>
        <object type="PU" os_index="10" cpuset="0x00000400" complete_cpuset="0x00000400" nodeset="0x00000001" complete_nodeset="0x00000001"/>
      </object>
    </object>
    <object type="Package" os_index="1" cpuset="0x00002020" complete_cpuset="0x00002020" nodeset="0x00000100" complete_nodeset="0x00000100">
      <object type="NUMANode" os_index="8" cpuset="0x00002020" complete_cpuset="0x00002020" nodeset="0x00000100" complete_nodeset="0x00000100" local_memory="1073741824"/>
      <object type="Core" os_index="0" cpuset="0x00002020" complete_cpuset="0x00002020" nodeset="0x00000100" complete_nodeset="0x00000100">
        <object type="PU" os_index="5" cpuset="0x00000020" complete_cpuset="0x00000020" nodeset="0x00000100" complete_nodeset="0x00000100"/>
        <object type="PU" os_index="13" cpuset="0x00002000" complete_cpuset="0x00002000" nodeset="0x00000100" complete_nodeset="0x00000100"/>
      </object>
    </object>
  </object>
</topology>
