/* The files of user/render/html/viewer/, embedded by tools/make/viewer.mk. */
#pragma once

extern const char viewer_page[];
/* A digest is the SHA-256 of the text, in base64. */
extern const char viewer_style[], viewer_style_digest[];
extern const char viewer_script[], viewer_script_digest[];
/* The part of each that a flame graph needs. */
extern const char viewer_flame_style[], viewer_flame_script[];
