# The planner: a request and a cluster become a plan.
noinst_LIBRARIES += libplacement.a
PLACEMENT_LIBS = libplacement.a $(HWLOC_LIBS) $(JANSSON_LIBS)
libplacement_a_SOURCES = \
	placement/advice.c placement/advice.h \
	placement/base/alloc.c placement/base/alloc.h \
	placement/base/bounds.h \
	placement/base/error.c placement/base/error.h \
	placement/base/hash_table.c placement/base/hash_table.h \
	placement/base/numbers.c placement/base/numbers.h \
	placement/base/sets.c placement/base/sets.h \
	placement/base/source.c placement/base/source.h \
	placement/base/text.c placement/base/text.h \
	placement/base/words.c placement/base/words.h \
	placement/cluster/cluster.c placement/cluster/cluster.h \
	placement/cluster/core_spec.c placement/cluster/core_spec.h \
	placement/cluster/gpu_description.c placement/cluster/gpu_description.h \
	placement/cluster/gpu_search.c \
	placement/cluster/gpus.c placement/cluster/gpus.h \
	placement/cluster/host_slots.c placement/cluster/host_slots.h \
	placement/cluster/hostlist.c placement/cluster/hostlist.h \
	placement/cluster/machine.c placement/cluster/machine.h \
	placement/cluster/memory.c placement/cluster/memory.h \
	placement/cluster/node.c placement/cluster/node.h \
	placement/deal.c placement/deal.h \
	placement/draft.c placement/draft.h \
	placement/erf/claims.c placement/erf/claims.h \
	placement/erf/erf.h \
	placement/erf/findings.c placement/erf/findings.h \
	placement/erf/mapper.c \
	placement/erf/reader.c \
	placement/erf/resources.c placement/erf/resources.h \
	placement/erf/scanner.c placement/erf/scanner.h \
	placement/erf/tenancy.c placement/erf/tenancy.h \
	placement/erf/tree.h \
	placement/erf/units.c placement/erf/units.h \
	placement/erf/writer.c \
	placement/gpu/hold.c placement/gpu/hold.h \
	placement/gpu/model.c placement/gpu/model.h \
	placement/gpu/request.c placement/gpu/request.h \
	placement/gpu/review.c placement/gpu/review.h \
	placement/gpu/share.c placement/gpu/share.h \
	placement/gpu/visibility.c placement/gpu/visibility.h \
	placement/jsrun/carve.c placement/jsrun/carve.h \
	placement/jsrun/resource_sets.c placement/jsrun/resource_sets.h \
	placement/jsrun/syntax.c \
	placement/lsf/keys.c placement/lsf/keys.h \
	placement/lsf/lsf.h \
	placement/lsf/resolve.c \
	placement/lsf/resources.c placement/lsf/resources.h \
	placement/lsf/selection.c placement/lsf/selection.h \
	placement/lsf/site.c \
	placement/memory_binding.c placement/memory_binding.h \
	placement/mpirun/dealer.c placement/mpirun/dealer.h \
	placement/mpirun/mapper.c \
	placement/mpirun/mapping.h \
	placement/mpirun/numbering.c placement/mpirun/numbering.h \
	placement/mpirun/policy.c placement/mpirun/policy.h \
	placement/mpirun/rank_file.c placement/mpirun/rank_file.h \
	placement/mpirun/rank_file_mapper.c \
	placement/mpirun/shape.c placement/mpirun/shape.h \
	placement/mpirun/slot_list.c placement/mpirun/slot_list.h \
	placement/mpirun/syntax.c \
	placement/output/floor.c placement/output/floor.h \
	placement/output/floor_drawing.c placement/output/floor_drawing.h \
	placement/output/json.c placement/output/json.h \
	placement/output/node_view.c placement/output/node_view.h \
	placement/output/picture.c placement/output/picture.h \
	placement/output/rank_lines.c placement/output/rank_lines.h \
	placement/output/svg.c placement/output/svg.h \
	placement/output/table.c placement/output/table.h \
	placement/output/totals.c placement/output/totals.h \
	placement/plan.c placement/plan.h \
	placement/request.c placement/request.h \
	placement/slurm/beside_gpus.c \
	placement/slurm/capacity.c placement/slurm/capacity.h \
	placement/slurm/distributed.c \
	placement/slurm/even_shares.c \
	placement/slurm/gpu_counts.c placement/slurm/gpu_counts.h \
	placement/slurm/host_seats.c placement/slurm/host_seats.h \
	placement/slurm/hosts.c placement/slurm/hosts.h \
	placement/slurm/id_map.c placement/slurm/id_map.h \
	placement/slurm/layout.h \
	placement/slurm/listed.c \
	placement/slurm/multi_prog.c placement/slurm/multi_prog.h \
	placement/slurm/step.c placement/slurm/step.h \
	placement/slurm/step_cores.c placement/slurm/step_cores.h \
	placement/slurm/syntax.c placement/slurm/syntax.h
