/* Turns the runtime's device files and its part of sysfs away from the real ones. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "driver.h"

#define TOPOLOGY "/sys/devices/virtual/kfd/kfd/topology"

/* One empty file stands for every device. Its inode identifies it, since descriptors get reused. */
static int device = -1;
static struct stat device_status;

static void create_device(void) {
    device = memfd_create("pretend-gpu", MFD_CLOEXEC);
    if (device < 0 || fstat(device, &device_status)) FATAL("cannot create the pretend device");
}

int device_open(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_device);
    return fcntl(device, F_DUPFD_CLOEXEC, 0);
}

static bool is_device(int fd) {
    struct stat status;
    return fd >= 0 && device >= 0 && !fstat(fd, &status) && status.st_dev == device_status.st_dev &&
           status.st_ino == device_status.st_ino;
}

static bool starts_with(const char *text, const char *prefix) {
    return !strncmp(text, prefix, strlen(prefix));
}

static const char *redirect(const char *path, char buffer[PATH_MAX]) {
    if (!starts_with(path, TOPOLOGY)) return path;
    const char *folder = getenv("PRETEND_GPU_TOPOLOGY");
    if (!folder) FATAL("PRETEND_GPU_TOPOLOGY is not set");
    snprintf(buffer, PATH_MAX, "%s%s", folder, path + strlen(TOPOLOGY));
    return buffer;
}

REPLACES FILE *fopen(const char *path, const char *mode) {
    char buffer[PATH_MAX];
    return NEXT(fopen)(redirect(path, buffer), mode);
}

REPLACES DIR *opendir(const char *path) {
    char buffer[PATH_MAX];
    return NEXT(opendir)(redirect(path, buffer));
}

REPLACES int open(const char *path, int flags, ...) {
    if (!strcmp(path, "/dev/kfd") || starts_with(path, "/dev/dri/")) return device_open();
    if (starts_with(path, "/dev/accel/")) { /* ROCr would take up a real neural processor too. */
        errno = ENOENT;
        return -1;
    }
    va_list rest;
    va_start(rest, flags);
    bool creates = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE;
    mode_t mode = creates ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    return openat(AT_FDCWD, path, flags, mode);
}

REPLACES int open64(const char *path, int flags, ...) __attribute__((alias("open")));

REPLACES int ioctl(int fd, unsigned long request, ...) {
    va_list rest;
    va_start(rest, request);
    void *arguments = va_arg(rest, void *);
    va_end(rest);
    return is_device(fd) ? kfd_ioctl(request, arguments) : syscall(SYS_ioctl, fd, request, arguments);
}

/* Device memory is host memory. It stays accessible whatever is asked, as the queues work on it. */
REPLACES void *mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset) {
    if (is_device(fd)) {
        protection = PROT_READ | PROT_WRITE;
        flags = (flags & MAP_FIXED) | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
        fd = -1;
        offset = 0;
    }
    return (void *)syscall(SYS_mmap, address, size, protection, flags, fd, offset);
}

/* The pretend topology's nodes are not this machine's, so there is nothing to bind memory to. */
REPLACES long mbind(void *address, unsigned long size, int mode, const unsigned long *nodes, unsigned long count,
                    unsigned flags) {
    return 0;
}
