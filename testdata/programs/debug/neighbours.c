/* Processes of this program share one gdb. Each is given a task, a number of its own, and a pipe to wait at. */
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

int own;
volatile long laps;
const char *pipe_name;

int twice(int n) {
  return 2 * n; /* @twice */
}

int await(void) {
  char byte;
  return read(open(pipe_name, O_RDONLY), &byte, 1);
}

int is_lap(long lap) { return laps == lap; }

void *spin(void *unused) {
  for (;;) laps++;
  return unused;
}

void *work(void *unused) {
  for (int i = 0; i < 5; i++) twice(i);
  return unused;
}

void *command(void *unused) {
  for (int i = 0; i < 20; i++) {
    if (system("exit 3") != 3 << 8) abort();
  }
  return unused;
}

int main(int argc, char **argv) {
  struct rlimit none = {0, 0};
  pthread_t threads[4];
  const char *task = argv[1];
  setrlimit(RLIMIT_CORE, &none);
  own = atoi(argv[2]);
  pipe_name = argv[3];
  if (!strcmp(task, "wait")) await(); /* @begun */
  if (!strcmp(task, "load") && (await() || !dlopen("libm.so.6", RTLD_NOW))) abort();
  if (!strcmp(task, "crash")) *(volatile int *)0 = 0;
  if (!strcmp(task, "term")) raise(SIGTERM);
  if (!strcmp(task, "spin")) {
    pthread_create(threads, NULL, spin, NULL);
    while (!laps) continue;
  }
  if (!strcmp(task, "threads")) {
    for (int i = 0; i < 4; i++) pthread_create(threads + i, NULL, work, NULL);
    for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL);
  }
  if (!strcmp(task, "commands")) {
    pthread_create(threads, NULL, command, NULL);
    command(NULL);                  /* @commands */
    pthread_join(threads[0], NULL); /* @commanded */
  }
  if (!strcmp(task, "stuck") && vfork() == 0) {
    /* The parent waits in the kernel, where no signal stops it. */
    await();
    _exit(0);
  }
  for (int lap = 0; lap < 20; lap++) {
    laps = lap; /* @lap */
  }
  own += 100; /* @late */
  return own - 100; /* @end */
}
