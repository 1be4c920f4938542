#pragma once

#include "weno/case/case.hpp"

namespace spillway::weno {

/// Adds the bodies, and their rules after those of the faces.
void read_bodies(Node& list, Calculator& calculator, CaseFiles& files, Physics& physics);

}  // namespace spillway::weno
