/* on-terminal COMMAND...: runs the command on a terminal, and prints what it wrote there. */
#include <pty.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    struct winsize size = {.ws_row = 24, .ws_col = 80};
    int terminal, status;
    char byte;
    pid_t child = argc > 1 ? forkpty(&terminal, NULL, NULL, &size) : -1;

    if (child < 0) {
        perror("on-terminal");
        return 125;
    }
    if (child == 0) {
        execvp(argv[1], argv + 1);
        _exit(127);
    }
    while (read(terminal, &byte, 1) == 1)
        if (byte != '\r')
            putchar(byte);
    waitpid(child, &status, 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
