#include "bench/cpu/bpf.h"

#include "base/memory.h"

#include <assert.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static void emit(struct program *program, int code, uint8_t to, uint8_t from, int16_t offset,
                 int32_t constant)
{
    assert(program->length < COUNT_OF(program->code));
    program->code[program->length++] = (struct bpf_insn){(uint8_t)code, to, from, offset, constant};
}

void emit_constant(struct program *program, uint8_t op, uint8_t to, int32_t constant)
{
    emit(program, BPF_ALU64 | BPF_K | op, to, 0, 0, constant);
}

void emit_register(struct program *program, uint8_t op, uint8_t to, uint8_t from)
{
    emit(program, BPF_ALU64 | BPF_X | op, to, from, 0, 0);
}

static void emit_wide(struct program *program, uint8_t to, uint8_t kind, uint64_t constant)
{
    emit(program, BPF_LD | BPF_DW, to, kind, 0, (int32_t)constant);
    emit(program, 0, 0, 0, 0, (int32_t)(constant >> 32));
}

void emit_wide_constant(struct program *program, uint8_t to, uint64_t constant)
{
    emit_wide(program, to, 0, constant);
}

void emit_map_address(struct program *program, uint8_t to, int map, size_t offset)
{
    emit_wide(program, to, BPF_PSEUDO_MAP_VALUE, (uint64_t)offset << 32 | (uint32_t)map);
}

void emit_load(struct program *program, uint8_t size, uint8_t to, uint8_t base, int16_t offset)
{
    emit(program, BPF_LDX | BPF_MEM | size, to, base, offset, 0);
}

void emit_store(struct program *program, uint8_t size, uint8_t base, int16_t offset, uint8_t from)
{
    emit(program, BPF_STX | BPF_MEM | size, base, from, offset, 0);
}

void emit_call(struct program *program, enum bpf_func_id helper)
{
    emit(program, BPF_JMP | BPF_CALL, 0, 0, 0, helper);
}

void emit_return(struct program *program, int32_t value)
{
    emit_constant(program, BPF_MOV, BPF_REG_0, value);
    emit(program, BPF_JMP | BPF_EXIT, 0, 0, 0, 0);
}

size_t emit_jump(struct program *program, uint8_t op, uint8_t reg, int32_t constant)
{
    emit(program, BPF_JMP | op, reg, 0, 0, constant);
    return program->length - 1;
}

void emit_landing(struct program *program, size_t jump)
{
    program->code[jump].off = (int16_t)(program->length - jump - 1);
}

/* The kernel wants every byte that it does not use to be zero, which an initializer leaves open. */
static union bpf_attr *cleared(union bpf_attr *request)
{
    return memset(request, 0, sizeof *request);
}

static int call_bpf(enum bpf_cmd command, union bpf_attr *request)
{
    return (int)syscall(SYS_bpf, command, request, sizeof *request);
}

int bpf_shared_array(size_t value_bytes)
{
    union bpf_attr request;
    cleared(&request)->map_type = BPF_MAP_TYPE_ARRAY;
    request.key_size = sizeof(uint32_t);
    request.value_size = (uint32_t)value_bytes;
    request.max_entries = 1;
    request.map_flags = BPF_F_MMAPABLE;
    return call_bpf(BPF_MAP_CREATE, &request);
}

int bpf_load(const struct program *program, enum bpf_prog_type type)
{
    union bpf_attr request;
    cleared(&request)->prog_type = type;
    request.insns = (uintptr_t)program->code;
    request.insn_cnt = (uint32_t)program->length;
    request.license = (uintptr_t) "";
    strcpy(request.prog_name, "tcpbench");
    return call_bpf(BPF_PROG_LOAD, &request);
}

int bpf_attach_tracepoint(int program, const char *name)
{
    union bpf_attr request;
    cleared(&request)->raw_tracepoint.name = (uintptr_t)name;
    request.raw_tracepoint.prog_fd = (uint32_t)program;
    return call_bpf(BPF_RAW_TRACEPOINT_OPEN, &request);
}
