#include "fuzz.h"

#include "base/memory.h"
#include "scenario/internal.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error err = {0};
    AUTO_FREE char *text = fuzz_text(data, size);
    json_auto_t *times = text ? trace_parse(text, &err) : NULL;
    if (times)
        REQUIRE(json_integer_value(json_array_get(times, json_array_size(times) - 1)) > 0);
    else if (text)
        fuzz_require_refusal(&err);
    return 0;
}
