/* Just enough of BPF to assemble and load a few short programs, with no compiler at hand. */
#pragma once

#include "base/error.h"

#include <linux/bpf.h>
#include <stddef.h>
#include <stdint.h>

struct program {
    struct bpf_insn code[96];
    size_t length;
};

/* OP is BPF_MOV, BPF_ADD and so on, and SIZE is BPF_W or BPF_DW. */
void emit_constant(struct program *program, uint8_t op, uint8_t to, int32_t constant);
void emit_register(struct program *program, uint8_t op, uint8_t to, uint8_t from);
void emit_wide_constant(struct program *program, uint8_t to, uint64_t constant);
/* The address of a byte in the one value of an array map. */
void emit_map_address(struct program *program, uint8_t to, int map, size_t offset);
void emit_load(struct program *program, uint8_t size, uint8_t to, uint8_t base, int16_t offset);
void emit_store(struct program *program, uint8_t size, uint8_t base, int16_t offset, uint8_t from);
void emit_call(struct program *program, enum bpf_func_id helper);
void emit_return(struct program *program, int32_t value);

/* A forward jump, taken if `reg OP constant`. Give the result to emit_landing at its target. */
size_t emit_jump(struct program *program, uint8_t op, uint8_t reg, int32_t constant);
void emit_landing(struct program *program, size_t jump);

/* These return a descriptor, or -1 with errno set. */
int bpf_shared_array(size_t value_bytes);
int bpf_load(const struct program *program, enum bpf_prog_type type);
int bpf_attach_tracepoint(int program, const char *name);
