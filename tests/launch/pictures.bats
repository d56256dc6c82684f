#!/usr/bin/env bats
# --format svg. The tips of a picture say what each of its shapes stands for.

load ../helpers

EIGHT=(--topology 'pack:2 [numa] core:2 pu:2')

draw() {
    needs xmllint
    rankseat "$1" --format svg "${@:2}" >picture.svg
    xmllint --noout picture.svg
}

# The texts of the elements that an XPath selects, joined by "; ".
texts() {
    sed 's/ xmlns="[^"]*"//' picture.svg | xmllint --xpath "$1/text()" - | sed -z 's/\n\(.\)/; \1/g'
}

# The tips of the shapes that have a style.
tips() {
    texts "//g[*[contains(@class, '$1')]]/title"
}

@test "the manual's picture is what its command draws" {
    command=$(sed -n 's/^rankseat plan/plan/p' "$SOURCE/docs/pictures.md")
    (cd "$SOURCE" && xargs "$RANKSEAT" <<<"$command") >picture.svg
    cmp picture.svg "$SOURCE/docs/layout.svg"
}

@test "each CPU is drawn with its ranks, or as spare, reserved or idle" {
    printf '%s\n' 'oversubscribe-cpu: allow' '2 : {host: 1; cpu: {0-1},{1-2},{3}}' >job.erf
    draw plan --hosts n1 "${EIGHT[@]}" -S 1 --erf job.erf
    same "$(tips 'c0 tint')" "CPU 0: rank 0; CPU 1: ranks 0,1"
    same "$(tips 'c1 tint')" "CPU 1: ranks 0,1; CPU 2: rank 1"
    same "$(tips shared)" "CPU 1: ranks 0,1"
    same "$(tips spare)" "CPU 3: spare for ranks 0,1"
    same "$(tips idle)" "CPU 4; CPU 5"
    same "$(tips reserved)" "CPU 6 is reserved for the system; CPU 7 is reserved for the system"
}

@test "GPUs are drawn where they hang, with their ranks" {
    draw plan --hosts n1 --topology "$TOPOLOGIES/gpus.xml" -n 2 --gpus-per-node=4 --gpu-bind=map_gpu:3,0
    same "$(texts "//text[@class='heading' or @class='name']" | grep -o 'Socket .\|GPU .' | xargs)" \
        "Socket 0 GPU 2 GPU 3 Socket 1 GPU 0 GPU 1"
    same "$(texts "//g[starts-with(title, 'GPU 3')]/following-sibling::g[1]/title")" "rank 0"
}

@test "like hosts are drawn once, and hosts past the sixteenth kind are counted" {
    draw plan --hosts 'n[08-10,3],x,y[1-2]' "${EIGHT[@]}" -n 13
    same "$(texts "//text[@class='title']")" "n[08-10,3],x,y1; y2"
    mentions "$(texts "//text[@class='note']")" "6 like hosts with 2 ranks each. This is n08; add 2 to its ranks"

    draw plan --hosts "$(seq -f 'n%g' 20 | awk '{print $0 ":" NR}')" "${EIGHT[@]}" -O
    mentions "$(texts "//text[@class='title']")" "n15; n16; Not drawn: 4 more hosts"
}

@test "a picture does not grow with the job" {
    draw plan --hosts 'n[1-1000]' "${EIGHT[@]}" -O -n 100000
    (($(wc -c <picture.svg) < 10000))
    mentions "$(tips crowd)" "CPU 7: 12 ranks"
}

@test "users' text stays text" {
    echo "GPU0=vendor=amd model='</title>&<b>'" >site.conf
    draw plan --config site.conf --hosts n1 "${EIGHT[@]}" -n 1 '<script>&é' : -n 1 $'a\001\377]]>' : -n 1 $'\xef\xbf\xbf'
    mentions "$(texts "//text[@class='note']")" "app 0, rank 0: '&lt;script&gt;&amp;é'; app 1, rank 1: 'a??]]&gt;'"
    mentions "$(tips gpu)" "&lt;/title&gt;&amp;&lt;b&gt;"
}

@test "topo numbers the usable cores and draws every CPU" {
    draw topo --hosts n1 --topology "$TOPOLOGIES/uneven.xml" -S 1
    same "$(texts "//text[@class='cpu']")" "0; 8; 1; 2; 10; 5; 13"
    same "$(texts "//text[@class='core']")" "0; 1; 2"
    taskset -c 1 "$RANKSEAT" topo --format svg >picture.svg
    mentions "$(tips absent)" "CPU 0 "
}

@test "L3 caches and network cards are drawn, and a far GPU is marked" {
    draw plan --hosts n1 --topology "$TOPOLOGIES/network.xml" -n 2 --gpus-per-node=3 --cpu-bind=map_cpu:0,1 --gpu-bind=map_gpu:0,2
    same "$(tips far)" "GPU 2: NVIDIA 0000:20:00.0, far from rank 1"
    same "$(texts "//g[starts-with(title, 'mlx5_1')]/following-sibling::g[1]/title")" "rank 0"
    mentions "$(tips cache)" "L3 cache 6; L3 cache 7"
}
