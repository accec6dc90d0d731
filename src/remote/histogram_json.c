#include "remote/histogram_json.h"

#include "base/json.h"
#include "base/memory.h"

json_t *histogram_to_json(const struct histogram *histogram)
{
    json_t *buckets = json_array();
    for (size_t i = 0; i < histogram->bucket_count; i++) {
        const struct histogram_bucket *bucket = &histogram->buckets[i];
        json_array_append_new(
            buckets, json_pack("[i I f]", bucket->index, (json_int_t)bucket->count, bucket->sum));
    }
    return json_pack("{so sf sf}", "buckets", buckets, "min", histogram->min, "max",
                     histogram->max);
}

void histogram_merge_json(struct histogram *into, const json_t *from)
{
    const json_t *list = json_object_get(from, "buckets");
    AUTO_FREE struct histogram_bucket *buckets = xcalloc(json_array_size(list), sizeof *buckets);
    struct histogram more = {.buckets = buckets,
                             .min = json_get_figure(from, "min"),
                             .max = json_get_figure(from, "max")};
    for (; more.bucket_count < json_array_size(list); more.bucket_count++) {
        struct histogram_bucket *bucket = &buckets[more.bucket_count];
        json_int_t count = 0;
        json_unpack(json_array_get(list, more.bucket_count), "[i I F]", &bucket->index, &count,
                    &bucket->sum);
        more.count += bucket->count = (uint64_t)count;
    }
    histogram_merge(into, &more);
}
