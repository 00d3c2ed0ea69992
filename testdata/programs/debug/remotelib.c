int tripled(int value) {
    return 3 * value;
}
