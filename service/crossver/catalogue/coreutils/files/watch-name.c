/* watch-name NAME COMMAND...: runs the command, and says what happened to that name in the current folder.
 * The kernel queues the events, so even the shortest gap is seen every time. */
#include <stdio.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    _Alignas(struct inotify_event) char queue[65536];
    int status, gone = 0, renamed = 0, written = 0;
    int events = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);

    if (argc < 3 || inotify_add_watch(events, ".", IN_DELETE | IN_MOVE | IN_MODIFY) < 0) {
        perror("watch-name");
        return 125;
    }
    pid_t child = fork();
    if (child == 0) {
        execvp(argv[2], argv + 2);
        _exit(127);
    }
    if (child < 0 || waitpid(child, &status, 0) < 0) {
        perror("watch-name");
        return 125;
    }

    ssize_t length = read(events, queue, sizeof queue);
    for (ssize_t at = 0; at < length;) {
        const struct inotify_event *event = (const struct inotify_event *)(queue + at);
        if (event->len && strcmp(event->name, argv[1]) == 0) {
            gone |= event->mask & (IN_DELETE | IN_MOVED_FROM);
            renamed |= event->mask & IN_MOVED_TO;
            written |= event->mask & IN_MODIFY;
        }
        at += sizeof *event + event->len;
    }
    puts(gone ? "missing for a moment" : written ? "rewritten in place" : renamed ? "replaced in one step" : "untouched");
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
