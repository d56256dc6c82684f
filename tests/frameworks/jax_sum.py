"""An all-reduce as one would write it for srun. It knows nothing of rankseat."""

import os

import jax

jax.distributed.initialize()
own = jax.numpy.array([jax.process_index() + 1])
total = jax.pmap(lambda part: jax.lax.psum(part, "ranks"), axis_name="ranks")(own)
cpus = ",".join(map(str, sorted(os.sched_getaffinity(0))))
os.write(1, f"rank={jax.process_index()} sum={int(total[0])} cpus={cpus}\n".encode())
