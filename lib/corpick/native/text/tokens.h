// sacreBLEU's 13a and zh tokens of lower-cased text, in one pass.
#pragma once

#include "common/strings.h"

namespace corpick::text {

StringsBuilder tokenise_13a(const Strings& sentences);
StringsBuilder tokenise_zh(const Strings& sentences);

// The number of tokens in a line that tokenise_13a() or tokenise_zh() wrote.
int32_t count_tokens(std::string_view line);

}  // namespace corpick::text
