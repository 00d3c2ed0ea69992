/* A shared library of the user's own. */
int twice(int n)
{
    return 2 * n; /* @body */
}
