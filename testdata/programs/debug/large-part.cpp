// One of the many parts of large.cpp. As in real codes, most of its debug information is about templates.
// Each copy of its object file has another number in the name of the namespace.
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace part_0000 {

template <int N> struct Cell {
    double density, energy[N];
    std::string material;
};

template <int N> struct Mesh : Mesh<N - 1> {
    std::vector<Cell<N>> cells;
    std::map<std::string, std::shared_ptr<Cell<N>>> named;

    double mass()
    {
        cells.resize(N);
        named["first"] = std::make_shared<Cell<N>>();
        return cells.size() + Mesh<N - 1>::mass();
    }
};

template <> struct Mesh<0> {
    double mass() { return 0; }
};

double mass() { return Mesh<4>().mass(); }

}
