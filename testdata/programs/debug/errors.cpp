// Its argument chooses an error. It is built with and without sanitizers.
#include <cassert>
#include <climits>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

struct Diverged {};

static int throws(std::vector<int> &cells) {
  int caught = 0;
  try {
    cells.at(9) = 1; // @at
  } catch (std::out_of_range &) {
    caught++;
  }
  try {
    throw Diverged(); // @throw
  } catch (Diverged &) {
    caught++;
  }
  return caught;
}

static int divides(double zero) {
  double infinite = 1 / zero; // @infinite
  double undefined = zero / zero; // @undefined
  double again = 2 / zero; // @again
  return (infinite > 1e308) + (undefined != undefined) + (again > 1e308);
}

int main(int argc, char **argv) {
  std::string how = argv[1];
  std::vector<int> cells(4);
  int large = INT_MAX;
  if (how == "heap") {
    cells.data()[4] = 1; // @heap
  } else if (how == "signed") {
    large += cells.size() > 0; // @signed
    assert(std::string(argv[argc - 1]) != "fail");
  } else if (how == "throw") {
    return throws(cells);
  } else if (how == "divide") {
    return divides(cells[0]);
  } else if (how == "thread") {
    std::thread([&] { large = divides(cells[0]); }).join();
    return large;
  }
  return 0;
}
