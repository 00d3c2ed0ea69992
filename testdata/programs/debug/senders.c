/* Says that it is ready, and then who has sent it its first TERM. */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static volatile sig_atomic_t sender;

static void note(int number, siginfo_t *info, void *context)
{
    if (sender == 0)
        sender = info->si_pid;
}

int main(void)
{
    struct sigaction action = {.sa_sigaction = note, .sa_flags = SA_SIGINFO};
    sigaction(SIGTERM, &action, NULL);
    puts("ready");
    fflush(stdout);
    while (sender == 0)
        usleep(10000);
    printf("TERM from %d\n", (int)sender);
    return 0;
}
