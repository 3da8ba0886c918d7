/* Mounts a FUSE file system on /mnt that never answers, as a network file system does when its server is gone.
   A process that has asked it something cannot be killed until this program ends. */
#include <fcntl.h>
#include <linux/fuse.h>
#include <stdio.h>
#include <sys/mount.h>
#include <unistd.h>

int main(void) {
    static union { struct fuse_in_header header; char room[1 << 20]; } request;
    char options[100];
    int fuse = open("/dev/fuse", O_RDWR);
    snprintf(options, sizeof options, "fd=%d,rootmode=40000,user_id=0,group_id=0,allow_other", fuse);
    if (fuse < 0 || mount("hung", "/mnt", "fuse", 0, options) || read(fuse, &request, sizeof request) < 0)
        return perror("hung-mount"), 1;

    struct { struct fuse_out_header header; struct fuse_init_out init; } greeting = {
        {sizeof greeting, 0, request.header.unique},
        {.major = FUSE_KERNEL_VERSION, .minor = FUSE_KERNEL_MINOR_VERSION, .max_write = 4096},
    };
    if (write(fuse, &greeting, sizeof greeting) < 0)
        return perror("hung-mount"), 1;
    close(creat("mounted", 0644));
    while (read(fuse, &request, sizeof request) > 0)
        close(creat("asked", 0644));
    return 0;
}
