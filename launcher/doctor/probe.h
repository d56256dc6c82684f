/* What the doctor and its probe agree on. */
#ifndef DOCTOR_PROBE_H
#define DOCTOR_PROBE_H

#define PROBE_NAME "rankseat-probe"
/* Starts each of its lines, among whatever the libraries print. */
#define PROBE_MARK "probe "

#endif
