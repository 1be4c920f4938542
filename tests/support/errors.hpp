#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <string>

namespace spillway::test {

/// Succeeds if `work` throws a `Type` whose text has `part` in it.
template <class Type>
testing::AssertionResult throws(const std::string& part, const std::function<void()>& work) {
  try {
    work();
  } catch (const Type& error) {
    if (std::string(error.what()).find(part) != std::string::npos) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << "the error says: " << error.what();
  }
  return testing::AssertionFailure() << "nothing was thrown";
}

}  // namespace spillway::test
