# Judges a storm from its log, the IDs that the jobs' scripts wrote, the workload right after it,
# and the workload once every job has ended. The variable count is the number of verbs.
function wrong(id, what) {
    print id " " what
    failed = 1
}

FILENAME == "log" {
    verbs++
    killed += $3 == "killed"
    if ($3 != "killed" && $3 != 0 && $3 != 125)
        wrong($2, $1 " ended with " $3)
    if ($3 == 0)
        acknowledged[$1, $2]++
    if ($3 != 125)
        tried[$1, $2]++
    ids[$2]
}
FILENAME == "runs" { runs[$1]++ }
FILENAME == "after" && $2 == "STATE" { after[$1] = $3 }
FILENAME == "final" && $2 == "STATE" { final[$1] = $3 }

END {
    for (id in ids) {
        submitted += acknowledged["job-submit", id] > 0
        started += acknowledged["job-start", id] > 0
        if (acknowledged["job-submit", id] && !(id in after && id in final))
            wrong(id, "is lost")
        if (acknowledged["job-start", id] && after[id] == "Idle" && !tried["job-requeue", id])
            wrong(id, "has lost its start")
        if (runs[id] > 1 + tried["job-requeue", id])
            wrong(id, "ran " runs[id] " times")
        if (id in final && !tried["job-cancel", id] && (final[id] != "Completed" || !runs[id]))
            wrong(id, "never ran to its end")
    }
    print verbs " verbs, " killed " killed; " submitted " jobs acknowledged, " started " of them as started"
    exit failed || verbs != count || killed < count / 5 || submitted < count / 20 || started < count / 50
}
