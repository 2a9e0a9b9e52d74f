// A copy of all that a request has made so far, which its context can take on again in a later request.
#pragma once
#include "vm/frame.h"

typedef struct zl_image zl_image;

// The heap must have no lone block, and no clean-up may be registered. `frame` is the only one that is kept.
size_t zl_image_size(const zl_context *cx, const zl_frame *frame);
// `image` has that size.
void zl_image_save(const zl_context *cx, zl_frame *frame, zl_image *image);
// For the same context on the same generation. All that the running request had allocated is gone.
void zl_image_restore(zl_context *cx, const zl_image *image);
