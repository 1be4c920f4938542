#include "weno/gpu/kernels.hpp"
#include "weno/gpu/star_kernels.hpp"

namespace spillway::weno::gpu {

template <class T>
bool Kernels::central(int reach, const CentralStage<T>& stage) const {
  constexpr int longest = 48;
  if (stage.block.axes < 3 || reach > 4) return false;
  if (reach == 2) launch_patches<CentralPatch<2, T>>(*this, central_kernel<2, T>, stage, longest);
  if (reach == 3) launch_patches<CentralPatch<3, T>>(*this, central_kernel<3, T>, stage, longest);
  if (reach == 4) launch_patches<CentralPatch<4, T>>(*this, central_kernel<4, T>, stage, longest);
  return true;
}

template <class T>
void Kernels::survey(const Survey<T>& survey) const {
  constexpr int longest = 64;
  if (survey.reach() == 0)
    return launch_patches<SurveyPatch<0, T>>(*this, survey_kernel<0, T>, survey, longest);
  launch_patches<SurveyPatch<2, T>>(*this, survey_kernel<2, T>, survey, longest);
}

template bool Kernels::central(int, const CentralStage<float>&) const;
template bool Kernels::central(int, const CentralStage<double>&) const;
template void Kernels::survey(const Survey<float>&) const;
template void Kernels::survey(const Survey<double>&) const;

}  // namespace spillway::weno::gpu
