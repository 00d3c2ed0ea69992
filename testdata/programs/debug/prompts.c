/* Adds up the numbers of its input. Its prompt is neither a whole line nor flushed, which a terminal forgives. */
#include <stdio.h>

int main(void)
{
    int number, total = 0;
    while (printf("number? ") > 0 && scanf("%d", &number) == 1)
        total += number;
    printf("total %d\n", total);
    return 0;
}
