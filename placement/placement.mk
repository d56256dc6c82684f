# The planner: a request and a cluster become a plan.
noinst_LIBRARIES += libplacement.a
PLACEMENT_LIBS = libplacement.a libseat.la libbase.a $(HWLOC_LIBS) $(JANSSON_LIBS)
libplacement_a_SOURCES = \
	placement/audit/audit.h \
	placement/audit/cpus.c \
	placement/audit/faults.c placement/audit/faults.h \
	placement/audit/gpus.c \
	placement/audit/host.c \
	placement/audit/plan.c \
	placement/audit/rules.h \
	placement/lsf/keys.c placement/lsf/keys.h \
	placement/lsf/lsf.h \
	placement/lsf/resolve.c \
	placement/lsf/resources.c placement/lsf/resources.h \
	placement/lsf/selection.c placement/lsf/selection.h \
	placement/lsf/site.c \
	placement/mappers/deal.c placement/mappers/deal.h \
	placement/mappers/erf/erf.h \
	placement/mappers/erf/findings.c placement/mappers/erf/findings.h \
	placement/mappers/erf/host_usage.c placement/mappers/erf/host_usage.h \
	placement/mappers/erf/mapper.c \
	placement/mappers/erf/ranges.c placement/mappers/erf/ranges.h \
	placement/mappers/erf/reader.c \
	placement/mappers/erf/resources.c placement/mappers/erf/resources.h \
	placement/mappers/erf/scanner.c placement/mappers/erf/scanner.h \
	placement/mappers/erf/tree.h \
	placement/mappers/erf/units.c placement/mappers/erf/units.h \
	placement/mappers/gpu/by_local_rank.c placement/mappers/gpu/by_local_rank.h \
	placement/mappers/gpu/hold.c placement/mappers/gpu/hold.h \
	placement/mappers/gpu/review.c placement/mappers/gpu/review.h \
	placement/mappers/gpu/seated.c placement/mappers/gpu/seated.h \
	placement/mappers/gpu/share.c placement/mappers/gpu/share.h \
	placement/mappers/jsrun/partition.c placement/mappers/jsrun/partition.h \
	placement/mappers/jsrun/resource_sets.c \
	placement/mappers/jsrun/syntax.c placement/mappers/jsrun/syntax.h \
	placement/mappers/mappers.h \
	placement/mappers/memory_binding.c placement/mappers/memory_binding.h \
	placement/mappers/mpirun/assignment.c placement/mappers/mpirun/assignment.h \
	placement/mappers/mpirun/mapper.c \
	placement/mappers/mpirun/mapping.h \
	placement/mappers/mpirun/policy.c placement/mappers/mpirun/policy.h \
	placement/mappers/mpirun/rank_file.c placement/mappers/mpirun/rank_file.h \
	placement/mappers/mpirun/rank_file_mapper.c \
	placement/mappers/mpirun/shape.c placement/mappers/mpirun/shape.h \
	placement/mappers/mpirun/slot_list.c placement/mappers/mpirun/slot_list.h \
	placement/mappers/mpirun/syntax.c \
	placement/mappers/network_binding.c placement/mappers/network_binding.h \
	placement/mappers/order/renumber.c placement/mappers/order/renumber.h \
	placement/mappers/order/syntax.c placement/mappers/order/syntax.h \
	placement/mappers/order/tiles.c placement/mappers/order/tiles.h \
	placement/mappers/pinning/cpusets.c placement/mappers/pinning/cpusets.h \
	placement/mappers/pinning/domains.c \
	placement/mappers/pinning/hydra_syntax.c \
	placement/mappers/pinning/intel_syntax.c \
	placement/mappers/pinning/objects.c \
	placement/mappers/pinning/pals_syntax.c \
	placement/mappers/pinning/pin.c placement/mappers/pinning/pin.h \
	placement/mappers/pinning/rules.h \
	placement/mappers/pinning/syntax.h \
	placement/mappers/slurm/beside_gpus.c \
	placement/mappers/slurm/capacity.c placement/mappers/slurm/capacity.h \
	placement/mappers/slurm/distributed.c \
	placement/mappers/slurm/even_shares.c \
	placement/mappers/slurm/gpu_counts.c placement/mappers/slurm/gpu_counts.h \
	placement/mappers/slurm/host_seats.c placement/mappers/slurm/host_seats.h \
	placement/mappers/slurm/hosts.c placement/mappers/slurm/hosts.h \
	placement/mappers/slurm/layout.h \
	placement/mappers/slurm/listed.c \
	placement/mappers/slurm/multi_prog.c placement/mappers/slurm/multi_prog.h \
	placement/mappers/slurm/step.c \
	placement/mappers/slurm/step_cores.c placement/mappers/slurm/step_cores.h \
	placement/mappers/slurm/syntax.c placement/mappers/slurm/syntax.h \
	placement/mappers/slurm/task_gpus.c placement/mappers/slurm/task_gpus.h \
	placement/mappers/whole_hosts.c \
	placement/model/cluster.c placement/model/cluster.h \
	placement/model/core_spec.c placement/model/core_spec.h \
	placement/model/draft.c placement/model/draft.h \
	placement/model/gpu_description.c placement/model/gpu_description.h \
	placement/model/gpu_model.c placement/model/gpu_model.h \
	placement/model/gpu_names.c placement/model/gpu_names.h \
	placement/model/gpu_request.c placement/model/gpu_request.h \
	placement/model/gpu_search.c \
	placement/model/gpu_visibility.c placement/model/gpu_visibility.h \
	placement/model/gpus.c placement/model/gpus.h \
	placement/model/host_slots.c placement/model/host_slots.h \
	placement/model/hostlist.c placement/model/hostlist.h \
	placement/model/id_map.c placement/model/id_map.h \
	placement/model/machine.c placement/model/machine.h \
	placement/model/mapping.h \
	placement/model/memory.c placement/model/memory.h \
	placement/model/network.c placement/model/network.h \
	placement/model/node.c placement/model/node.h \
	placement/model/pinning.h \
	placement/model/plan.c placement/model/plan.h \
	placement/model/rank_order.h \
	placement/model/request.c placement/model/request.h \
	placement/model/resource_sets.h \
	placement/model/step.h \
	placement/model/universe.c placement/model/universe.h \
	placement/output/diagram.c placement/output/diagram.h \
	placement/output/diagram_drawing.c \
	placement/output/erf_writer.c placement/output/erf_writer.h \
	placement/output/json.c placement/output/json.h \
	placement/output/node_view.c placement/output/node_view.h \
	placement/output/picture.c placement/output/picture.h \
	placement/output/rank_lines.c placement/output/rank_lines.h \
	placement/output/svg.c placement/output/svg.h \
	placement/output/table.c placement/output/table.h \
	placement/planner.c placement/planner.h
