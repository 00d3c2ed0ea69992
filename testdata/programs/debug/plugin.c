/* A library that is opened while the program runs. */
int plugin_entry(int n)
{
    return n + 1; /* @body */
}
