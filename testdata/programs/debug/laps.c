/* Passes the same lines for ever, so that a test can tell where a rank stops next. Each lap starts
 * at a gate, where the rank waits while there is a file named closed. */
#include <unistd.h>

int twice(int n);

int lap, turns;
volatile int sum;

static void gate(void)
{
    while (access("closed", F_OK) == 0)
        usleep(10000);
}

static void turn(void)
{
    sum -= 1; /* @turn */
}

int main(void)
{
    for (lap = 0;; lap++) {
        gate();
        sum = 1; /* @one */
        sum = 2; /* @two */
        twice(sum);
        sum = 3; /* @three */
        turn();
        turns++;
        sum = 4; /* @four */
    }
}
