// Values of C++, and an exception to step over.
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

struct Base {
    int id = 1;
    virtual ~Base() = default;
};

class Cell : public Base {
public:
    double mass = 2.5;

private:
    std::string label = "größe";
};

static void fail()
{
    throw std::runtime_error("on purpose");
}

int main()
{
    std::vector<int> numbers = {1, 2, 3};
    std::vector<char> large(100000000);
    std::vector<Cell> cells(2);
    std::map<std::string, int> ages = {{"ada", 36}, {"bob", 7}};
    Cell cell;
    Base *base = &cell;
    // What a vector may hold before its constructor has run.
    unsigned long junk[3] = {8, 1UL << 46, 1UL << 46};
    auto &garbage = *reinterpret_cast<std::vector<int> *>(junk);
    large.back() = 'z';
    try {
        fail(); // @values
    } catch (const std::exception &) { // @catch
        numbers[0] += base->id;
    }
    return numbers[1] + ages["bob"] + (garbage.empty() ? 1 : 0);
}
