liblauncher_a_SOURCES = \
	launcher/backends/engine/agent.c launcher/backends/engine/agent.h \
	launcher/backends/engine/agent_start.c \
	launcher/backends/engine/backend.c launcher/backends/engine/backend.h \
	launcher/backends/engine/broadcast.c launcher/backends/engine/broadcast.h \
	launcher/backends/engine/cache.c launcher/backends/engine/cache.h \
	launcher/backends/engine/dispatch.c launcher/backends/engine/dispatch.h \
	launcher/backends/engine/engine.c launcher/backends/engine/engine.h \
	launcher/backends/engine/frames.c launcher/backends/engine/frames.h \
	launcher/backends/engine/hydra.c \
	launcher/backends/engine/on_node.c launcher/backends/engine/on_node.h \
	launcher/backends/engine/ops.h \
	launcher/backends/engine/port_query.c launcher/backends/engine/port_query.h \
	launcher/backends/engine/pmi_relay.c launcher/backends/engine/pmi_relay.h \
	launcher/backends/engine/protocol.c launcher/backends/engine/protocol.h \
	launcher/backends/engine/prrte.c \
	launcher/backends/engine/remote_job.c launcher/backends/engine/remote_job.h \
	launcher/backends/engine/slurm.c \
	launcher/backends/engine/slurm_facts.c launcher/backends/engine/slurm_facts.h \
	launcher/backends/engine/topology_query.c launcher/backends/engine/topology_query.h \
	launcher/backends/external/ask_pmix.c \
	launcher/backends/external/collector.c launcher/backends/external/collector.h \
	launcher/backends/external/host_report.c launcher/backends/external/host_report.h \
	launcher/backends/external/layout.c launcher/backends/external/layout.h \
	launcher/backends/external/observed.c launcher/backends/external/observed.h \
	launcher/backends/external/world.c launcher/backends/external/world.h \
	launcher/backends/local/backend.c launcher/backends/local/backend.h \
	launcher/backends/local/compute_modes.c launcher/backends/local/compute_modes.h \
	launcher/backends/local/confinement.c launcher/backends/local/confinement.h \
	launcher/backends/local/job.c \
	launcher/backends/local/mps.c launcher/backends/local/mps.h \
	launcher/backends/local/reaper.c launcher/backends/local/reaper.h \
	launcher/backends/local/spawn_apps.c launcher/backends/local/spawn_apps.h \
	launcher/backends/local/spawns.c launcher/backends/local/spawns.h \
	launcher/commands/advice.c launcher/commands/advice.h \
	launcher/commands/commands.c launcher/commands/commands.h \
	launcher/commands/doctor.c \
	launcher/commands/exec.c \
	launcher/commands/ps.c \
	launcher/commands/run.c \
	launcher/commands/show.c launcher/commands/show.h \
	launcher/commands/topo.c \
	launcher/commands/tune.c \
	launcher/doctor/doctor.c launcher/doctor/doctor.h \
	launcher/doctor/judges.c launcher/doctor/judges.h \
	launcher/doctor/launches.c launcher/doctor/launches.h \
	launcher/doctor/output.c \
	launcher/hosts/address.c launcher/hosts/address.h \
	launcher/hosts/allocation.c launcher/hosts/allocation.h \
	launcher/hosts/cpu_quota.c launcher/hosts/cpu_quota.h \
	launcher/hosts/description.c launcher/hosts/description.h \
	launcher/hosts/drm.c launcher/hosts/drm.h \
	launcher/hosts/hardware.c launcher/hosts/hardware.h \
	launcher/hosts/hosts.c launcher/hosts/hosts.h \
	launcher/hosts/machines.c launcher/hosts/machines.h \
	launcher/hosts/nvml.c launcher/hosts/nvml.h \
	launcher/hosts/scheduler.c launcher/hosts/scheduler.h \
	launcher/hosts/seats_file.c launcher/hosts/seats_file.h \
	launcher/hosts/site.c launcher/hosts/site.h \
	launcher/hosts/slurm_conf.c launcher/hosts/slurm_conf.h \
	launcher/io/console.c launcher/io/console.h \
	launcher/io/file_pattern.c \
	launcher/io/input.c launcher/io/input.h \
	launcher/io/relay.c launcher/io/relay.h \
	launcher/io/sink.c launcher/io/sink.h \
	launcher/io/streams.c launcher/io/streams.h \
	launcher/io/terminal.c launcher/io/terminal.h \
	launcher/io/writer.c launcher/io/writer.h \
	launcher/job/drain.c launcher/job/drain.h \
	launcher/job/launch.c launcher/job/launch.h \
	launcher/job/options.h \
	launcher/job/rank_events.c \
	launcher/job/runtime/entry.c launcher/job/runtime/entry.h \
	launcher/job/runtime/folder.c launcher/job/runtime/folder.h \
	launcher/job/scratch.c launcher/job/scratch.h \
	launcher/job/spawn_ledger.h \
	launcher/job/supervisor.c launcher/job/supervisor.h \
	launcher/ledger/acquire.c launcher/ledger/acquire.h \
	launcher/ledger/attempt.c launcher/ledger/attempt.h \
	launcher/ledger/claim.c launcher/ledger/claim.h \
	launcher/ledger/lineage.c launcher/ledger/lineage.h \
	launcher/ledger/occupancy.c launcher/ledger/occupancy.h \
	launcher/ledger/preemption.c launcher/ledger/preemption.h \
	launcher/ledger/record.c launcher/ledger/record.h \
	launcher/ledger/replan.c launcher/ledger/replan.h \
	launcher/ledger/reservation.c launcher/ledger/reservation.h \
	launcher/ledger/sharing.h \
	launcher/ledger/spawned.c launcher/ledger/spawned.h \
	launcher/ledger/wait.c launcher/ledger/wait.h \
	launcher/options/dialect.c launcher/options/dialect.h \
	launcher/options/doctor.c \
	launcher/options/exec.c \
	launcher/options/fixes.c launcher/options/fixes.h \
	launcher/options/help.c \
	launcher/options/invocation.h \
	launcher/options/jsrun.c \
	launcher/options/mpirun.c launcher/options/mpirun.h \
	launcher/options/mpirun_apps.c \
	launcher/options/mpirun_defaults.c \
	launcher/options/mpirun_layout.c \
	launcher/options/mpirun_options.h \
	launcher/options/mpirun_output.c \
	launcher/options/mpirun_personality.c \
	launcher/options/mpirun_settings.c \
	launcher/options/personalities.c \
	launcher/options/run.c \
	launcher/options/shared.c launcher/options/shared.h \
	launcher/options/spelling.c launcher/options/spelling.h \
	launcher/options/srun.c \
	launcher/options/step.c \
	launcher/options/tune.c \
	launcher/options/values.c launcher/options/values.h \
	launcher/rank/command.c launcher/rank/command.h \
	launcher/rank/edits.c launcher/rank/edits.h \
	launcher/rank/framework.c launcher/rank/framework.h \
	launcher/rank/options.h \
	launcher/rank/installation.c launcher/rank/installation.h \
	launcher/rank/programs.c launcher/rank/programs.h \
	launcher/rank/seat_map_writer.c launcher/rank/seat_map_writer.h \
	launcher/rank/slurm_variables.c \
	launcher/rank/variables.c launcher/rank/variables.h \
	launcher/report/findings.c launcher/report/findings.h \
	launcher/report/listener.c launcher/report/listener.h \
	launcher/report/report.c launcher/report/report.h \
	launcher/tune/candidates.c launcher/tune/candidates.h \
	launcher/tune/deadline.c launcher/tune/deadline.h \
	launcher/tune/figure.c launcher/tune/figure.h \
	launcher/tune/plot.c \
	launcher/tune/results.c launcher/tune/results.h \
	launcher/tune/search.c launcher/tune/search.h \
	launcher/tune/shapes.c launcher/tune/shapes.h \
	launcher/tune/trial.c launcher/tune/trial.h \
	launcher/tune/tuning.c launcher/tune/tuning.h \
	launcher/usage/diagnosis.c launcher/usage/diagnosis.h \
	launcher/usage/meter.c launcher/usage/meter.h \
	launcher/usage/meters.c launcher/usage/meters.h \
	launcher/usage/running.c launcher/usage/running.h \
	launcher/usage/sampler.c launcher/usage/sampler.h \
	launcher/usage/table.c \
	launcher/usage/usage.c launcher/usage/usage.h

pkglibexec_PROGRAMS = rankseat-probe
rankseat_probe_SOURCES = launcher/doctor/probe.c launcher/doctor/probe.h
rankseat_probe_LDADD = libseat.la
