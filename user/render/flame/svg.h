#pragma once

#include "render/flame/flame.h"

/* Escapes text for XML and HTML, in content or in an attribute. */
void markup__text(const char *text, FILE *out);

/* An <svg> element for a page that has the viewer's style and script. Frees the flame. */
void svg__embed(struct flame *flame, size_t max_bytes, FILE *out);
