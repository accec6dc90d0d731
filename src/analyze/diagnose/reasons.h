/*
 * The rules that find the reason behind a cause. Each asks for evidence of its own and says what
 * rules it out, so they have no order. They are the same for live runs, commands and captures.
 */
#pragma once

#include "analyze/diagnose/diagnosis.h"

bool reason_holds(enum reason reason, enum cause cause, const struct evidence *facts);
/* REASON_NONE unless exactly one holds. */
enum reason reason_find(enum cause cause, const struct evidence *facts);
