/* The names of metrics, causes and known figures, as a scenario may use them. */
#pragma once

#include "scenario/scenario.h"

struct scenario_vocabulary vocabulary_create(void);
void vocabulary_clear(struct scenario_vocabulary *vocabulary);
