liblauncher_a_SOURCES = \
	launcher/allocation.c launcher/allocation.h \
	launcher/complain.c launcher/complain.h \
	launcher/engine/courier.c \
	launcher/engine/description.c launcher/engine/description.h \
	launcher/engine/dispatch.c launcher/engine/dispatch.h \
	launcher/engine/engine.c launcher/engine/engine.h \
	launcher/engine/frames.c launcher/engine/frames.h \
	launcher/engine/on_node.c launcher/engine/on_node.h \
	launcher/engine/parcel.c launcher/engine/parcel.h \
	launcher/engine/prrte.c \
	launcher/engine/remote_crew.c launcher/engine/remote_crew.h \
	launcher/engine/remote_job.c launcher/engine/remote_job.h \
	launcher/engine/signals.h \
	launcher/engine/slurm.c \
	launcher/engine/steward.c \
	launcher/engine/steward_start.c \
	launcher/engine/stewardship.h \
	launcher/engine/survey.c launcher/engine/survey.h \
	launcher/engine/survey_memory.c launcher/engine/survey_memory.h \
	launcher/foreign/ask_pmix.c \
	launcher/foreign/clerk.c launcher/foreign/clerk.h \
	launcher/foreign/daemon.c launcher/foreign/daemon.h \
	launcher/foreign/exec.c launcher/foreign/exec.h \
	launcher/foreign/host_report.c launcher/foreign/host_report.h \
	launcher/foreign/layout.c launcher/foreign/layout.h \
	launcher/foreign/world.c launcher/foreign/world.h \
	launcher/hardware.c launcher/hardware.h \
	launcher/hosts.c launcher/hosts.h \
	launcher/invocation.c launcher/invocation.h \
	launcher/job/compute_modes.c launcher/job/compute_modes.h \
	launcher/job/confinement.c launcher/job/confinement.h \
	launcher/job/descendants.c launcher/job/descendants.h \
	launcher/job/environment.c launcher/job/environment.h \
	launcher/job/file_pattern.c launcher/job/file_pattern.h \
	launcher/job/input.c launcher/job/input.h \
	launcher/job/job.c launcher/job/job.h \
	launcher/job/keeper.c launcher/job/keeper.h \
	launcher/job/keeper_main.c \
	launcher/job/keeper_protocol.h \
	launcher/job/launch.c launcher/job/launch.h \
	launcher/job/local_crew.c launcher/job/local_crew.h \
	launcher/job/mps.c launcher/job/mps.h \
	launcher/job/programs.c launcher/job/programs.h \
	launcher/job/rank_news.c \
	launcher/job/relay.c launcher/job/relay.h \
	launcher/job/scratch.c launcher/job/scratch.h \
	launcher/job/sink.c launcher/job/sink.h \
	launcher/job/streams.c launcher/job/streams.h \
	launcher/job/supervision.h \
	launcher/job/supervisor.c launcher/job/supervisor.h \
	launcher/job/terminal.c launcher/job/terminal.h \
	launcher/machines.c launcher/machines.h \
	launcher/nvml.c launcher/nvml.h \
	launcher/options/dialect.c launcher/options/dialect.h \
	launcher/options/exec.c \
	launcher/options/help.c \
	launcher/options/jsrun.c \
	launcher/options/mpirun.c launcher/options/mpirun.h \
	launcher/options/mpirun_apps.c \
	launcher/options/mpirun_settings.c \
	launcher/options/run.c \
	launcher/options/shared.c launcher/options/shared.h \
	launcher/options/spelling.c launcher/options/spelling.h \
	launcher/options/srun.c \
	launcher/options/step.c \
	launcher/options/values.c launcher/options/values.h \
	launcher/process.c launcher/process.h \
	launcher/rank/chart_pages.c launcher/rank/chart_pages.h \
	launcher/rank/charting.c launcher/rank/charting.h \
	launcher/rank/edits.c launcher/rank/edits.h \
	launcher/rank/openmp.c launcher/rank/openmp.h \
	launcher/rank/places.c launcher/rank/places.h \
	launcher/rank/slurm_variables.c \
	launcher/rank/start.c launcher/rank/start.h \
	launcher/rank/variables.c launcher/rank/variables.h \
	launcher/report/audit.c launcher/report/audit.h \
	launcher/report/audit_output.c \
	launcher/report/findings.c launcher/report/findings.h \
	launcher/report/listener.c launcher/report/listener.h \
	launcher/report/report.c launcher/report/report.h \
	launcher/scheduler.c launcher/scheduler.h \
	launcher/seats_file.c launcher/seats_file.h \
	launcher/show.c launcher/show.h \
	launcher/site.c launcher/site.h
