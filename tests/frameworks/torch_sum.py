"""An all-reduce as one would write it for torchrun. It knows nothing of rankseat."""

import os

import torch
import torch.distributed as dist


def cpus() -> str:
    return ",".join(map(str, sorted(os.sched_getaffinity(0))))


def loader_cpus(_: object) -> str:
    return cpus()


dist.init_process_group("gloo")
total = torch.tensor([dist.get_rank() + 1])
dist.all_reduce(total)
torch.ones(256, 256).matmul(torch.ones(256, 256))
loader = next(iter(torch.utils.data.DataLoader([0], num_workers=1, collate_fn=loader_cpus)))
line = f"rank={dist.get_rank()} sum={total.item()} cpus={cpus()} loader={loader}"
os.write(1, f"{line} threads={torch.get_num_threads()}\n".encode())
dist.destroy_process_group()
