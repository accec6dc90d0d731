/* The TCP header as tcpdump prints it, in the style of version 4 or of those before. */
#pragma once

#include "capture/read/tokens.h"
#include "capture/tcp/segment.h"

/* Whether the tokens begin with a segment's flags. */
bool header_has_flags(const struct tokens *tokens);

enum header_state {
    HEADER_CUT, /* before the end of the window */
    HEADER_WHOLE,
    /* The window ends its line, so digits may be missing. */
    HEADER_OPEN,     /* the old style often ends so */
    HEADER_UNCLOSED, /* the new one only when edited or cut */
};

/* Reads from the flags on. Unless it is cut or whole, *end is the end of the line. */
enum header_state header_parse(struct tokens *tokens, struct segment *segment, const char **end);
