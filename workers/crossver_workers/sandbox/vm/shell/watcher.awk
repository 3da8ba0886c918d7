# This measures what a cell uses, each time crossver polls. Under emulation a shell would read /proc too slowly.
# It is given token, own_tasks, max_tasks, memory_kib and disk_kib.

function say(words) {
    printf "\001%s %s\n", token, words
}

function first_line(path,    line) {
    getline line <path
    close(path)
    return line
}

function look(closely,    line, field, kib, command) {
    split(first_line("/proc/loadavg"), field, "[ /]")
    if (field[5] - own_tasks >= max_tasks) say("hit processes")
    while ((getline line <"/proc/meminfo") > 0) {
        split(line, field)
        kib[field[1]] = field[2]
        if (field[1] == "PageTables:") break
    }
    close("/proc/meminfo")
    # The cell's files are shared memory too. Only another process can tell their size, so that is asked when it matters.
    used = kib["AnonPages:"] + kib["PageTables:"] + kib["Shmem:"]
    if (!closely && used <= memory_kib && kib["Shmem:"] < disk_kib) return
    command = "stat -f -c '%b %a %d' /disk"
    if ((command | getline line) > 0) {
        split(line, field)
        if (!field[2] || !field[3]) say("hit disk")
        if (!closely && used - 4 * (field[1] - field[2]) > memory_kib) say("hit memory")
    }
    close(command)
}

$1 == "look" {
    for (n = 2; n <= NF; n++) {
        if ((getline line <(path = "/root/run/crossver/reports/" $n)) >= 0) say("stage " $n)
        close(path)
    }
    look(0)
    say("looked " first_line("/proc/uptime"))
    fflush()
}

$1 == "resize" { system("stty -F /dev/hvc0 rows " $2 " cols " $3) }

$1 == "end" {
    print 1000000 >"/proc/sys/kernel/threads-max"
    close("/proc/sys/kernel/threads-max")
    look(1)
    say("end")
    exit
}
