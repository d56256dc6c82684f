# Moab's native resource manager.
