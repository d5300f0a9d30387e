/* tests/bench/empty.c: the floor for a whole process, once it is linked with shaped's libraries. */
int main(void)
{
    return 0;
}
