/* A SPANK plugin that mounts the squashfs which --image names on /mnt, where only the job's own processes see it.
   If it cannot, it returns what its argument in plugstack.conf names. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <linux/loop.h>
#include <sched.h>
#include <slurm/slurm_errno.h>
#include <slurm/spank.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mount.h>

SPANK_PLUGIN(mount_image, 1);

static char *image;

static int remember(int val, const char *arg, int remote) {
    image = strdup(arg);
    return 0;
}

static struct spank_option option = {"image", "PATH", "squashfs to mount on /mnt", 1, 0, remember};

int slurm_spank_init(spank_t spank, int argc, char **argv) {
    return spank_option_register(spank, &option);
}

/* The descriptors close when the step ends, and the loop device is then freed. */
static int mount_image(void) {
    struct loop_info64 info = {.lo_flags = LO_FLAGS_AUTOCLEAR};
    char device[32];
    int file, control, number, loop;
    if ((file = open(image, O_RDONLY | O_CLOEXEC)) < 0 || (control = open("/dev/loop-control", O_RDWR | O_CLOEXEC)) < 0 ||
        (number = ioctl(control, LOOP_CTL_GET_FREE)) < 0)
        return -1;
    snprintf(device, sizeof device, "/dev/loop%d", number);
    return (loop = open(device, O_RDONLY | O_CLOEXEC)) < 0 || ioctl(loop, LOOP_SET_FD, file) ||
           ioctl(loop, LOOP_SET_STATUS64, &info) || unshare(CLONE_NEWNS) ||
           mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) || mount(device, "/mnt", "squashfs", MS_RDONLY, NULL);
}

int slurm_spank_init_post_opt(spank_t spank, int argc, char **argv) {
    if (spank_remote(spank) != 1 || !image || mount_image() == 0)
        return ESPANK_SUCCESS;
    slurm_error("cannot mount %s: %m", image);
    return strcmp(argv[0], "-ESPANK_ERROR") == 0 ? -ESPANK_ERROR : ESPANK_SUCCESS;
}
