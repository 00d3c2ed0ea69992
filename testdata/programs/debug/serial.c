/* A program to debug. Its first argument chooses what it does. Tests find a line by the word after its @. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

int twice(int n);

struct point {
    int x;
    double y[2];
    union {
        int whole;
        char part;
    };
};

int counter = 7;
static int (*huge)[100000000];
static const char *fifo;
static volatile sig_atomic_t signals;

int square(int n)
{
    counter++; /* @square */
    return n * n;
}

struct point make_point(void)
{
    struct point made = {++counter, {0, 0}, {0}};
    return made;
}

int crash(void)
{
    return *(volatile int *)0; /* @crash */
}

/* Blocks as MPI_Recv does, until the test has opened the pipe and closed it. */
int block(void)
{
    char c;
    int fd = open(fifo, O_RDONLY);
    int got = read(fd, &c, 1); /* @read */
    close(fd);                 /* @unblocked */
    return got;
}

static int recurse(int depth)
{
    return depth < 0 ? 0 : recurse(depth + 1) + 1;
}

static void count_signal(int number)
{
    signals += number > 0;
}

static int compare(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b; /* @compare */
} /* @compared */

static void *worker(void *unused)
{
    for (int i = 0; i < 20; i++)
        square(i);
    return unused;
}

static void *crasher(void *unused)
{
    crash();
    return unused;
}

static void values(int argument)
{
    struct point p = {1, {2.5, 3.5}, {4}}, *to = &p, *null = NULL;
    int grid[2][3] = {{1, 2, 3}, {4, 5, 6}};
    char word[] = "größe";
    const char *latin = "caf\351 noir";
    int counter = 1;
    huge = calloc(1, sizeof *huge);
    (*huge)[99999999] = 9;
    {
        int counter = 2;
        printf("%d %d %s %s %d %p\n", counter, to->x, word, latin, grid[0][0], (void *)null); /* @values */
    }
    exit(p.x + counter + argument + grid[1][2]);
}

static void spin(void)
{
    volatile int wait_for_dbx = 1;
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    block();
    while (wait_for_dbx)
        usleep(1000);
    exit(42);
}

int main(int argc, char **argv)
{
    const char *mode = argv[1]; /* @entry */
    pthread_t threads[3];
    fifo = argv[argc - 1];
    if (!strcmp(mode, "values"))
        values(3);
    if (!strcmp(mode, "spin"))
        spin();
    if (!strcmp(mode, "overflow"))
        return recurse(0);
    if (!strcmp(mode, "abort"))
        abort();
    if (!strcmp(mode, "term"))
        raise(SIGTERM);
    if (!strcmp(mode, "exec") && system("exit 3") != 0)
        execl(argv[0], argv[0], "loop", (char *)NULL);
    if (!strcmp(mode, "crash")) {
        pthread_create(&threads[0], NULL, crasher, NULL);
        pthread_join(threads[0], NULL);
    }
    if (!strcmp(mode, "threads")) {
        for (int i = 0; i < 3; i++)
            pthread_create(&threads[i], NULL, worker, NULL); /* @create */
        for (int i = 0; i < 3; i++)
            pthread_join(threads[i], NULL); /* @join */
        return 0;                           /* @joined */
    }
    if (!strcmp(mode, "block")) {
        int caught[] = {SIGINT, SIGUSR1, SIGTERM, SIGRTMIN + 3};
        sigset_t set;
        for (int i = 0; i < 4; i++)
            signal(caught[i], count_signal);
        for (int i = 0; i < 4; i++)
            raise(caught[i]);
        sigemptyset(&set);
        sigaddset(&set, SIGINT);
        sigprocmask(SIG_BLOCK, &set, NULL);
        block();                              /* @block */
        sigprocmask(SIG_UNBLOCK, &set, NULL); /* @after */
        return signals;
    }
    if (!strcmp(mode, "plugin")) {
        void *plugin = dlopen(argv[2], RTLD_NOW);            /* @dlopen */
        int (*entry)(int) = dlsym(plugin, "plugin_entry");   /* @dlsym */
        return entry(5);                                     /* @enter */
    }
    if (!strcmp(mode, "sort")) {
        int pair[] = {2, 1};
        qsort(pair, 2, sizeof pair[0], compare); /* @sort */
        return pair[0];                          /* @sorted */
    }
    int sum = 0;
    for (int i = 0; i < 5; i++)
        sum += square(i);  /* @loop */
    printf("%d\n", sum);   /* @print */
    sum = twice(sum);      /* @twice */
    return sum;            /* @return */
} /* @end */
