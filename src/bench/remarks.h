/* What a reader should know of a run's flows: those that did not finish, and odd figures. */
#pragma once

#include "bench/trial.h"

/* The numbers that it quotes go into the run's `evidence`. */
void remarks_add(const struct trial *trial, json_t *run, json_t *problems, json_t *notes);
