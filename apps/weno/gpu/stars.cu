#include "weno/gpu/kernels.hpp"
#include "weno/gpu/star_kernels.hpp"

namespace spillway::weno::gpu {
namespace {

template <Surveyed What, class T>
void launch_survey(const Kernels& gpu, const Survey<T>& survey) {
  launch_patches<SurveyPatch<What, T>>(gpu, survey_kernel<What, T>, survey, 128);
}

}  // namespace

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
  if (survey.reach() == 0) return launch_survey<Surveyed::health>(*this, survey);
  if (survey.block.axes < 3) return launch_survey<Surveyed::any>(*this, survey);
  survey.senses ? launch_survey<Surveyed::all>(*this, survey)
                : launch_survey<Surveyed::totals>(*this, survey);
}

template bool Kernels::central(int, const CentralStage<float>&) const;
template bool Kernels::central(int, const CentralStage<double>&) const;
template void Kernels::survey(const Survey<float>&) const;
template void Kernels::survey(const Survey<double>&) const;

}  // namespace spillway::weno::gpu
