#include "spillway/element.hpp"

namespace spillway {

std::string Element::name() const {
  const std::string bits = std::to_string(8 * size);
  switch (kind) {
    case Kind::boolean: return "bool";
    case Kind::signed_integer: return "int" + bits;
    case Kind::unsigned_integer: return "uint" + bits;
    case Kind::real: return "float" + bits;
    case Kind::complex: return "complex" + bits;
    case Kind::bytes: break;
  }
  return "void" + bits;
}

}  // namespace spillway
