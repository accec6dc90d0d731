/* The bytes of a vmlinux, and how two differ where no line of theirs shows it: by a constant. */
#include "kernel/source/debuginfo_parts.h"

#include <string.h>

#define X86_CALL 0xe8

struct elf_section debuginfo_section(const struct debuginfo *info, const char *name)
{
    Elf *elf = dwarf_getelf(info->dwarf);
    size_t names = 0;
    elf_getshdrstrndx(elf, &names);
    struct elf_section found = {0};
    for (Elf_Scn *at = NULL; (at = elf_nextscn(elf, at));)
        if (gelf_getshdr(at, &found.header) &&
            strcmp(elf_strptr(elf, names, found.header.sh_name) ?: "", name) == 0 &&
            (found.data = elf_getdata(at, NULL)))
            return (struct elf_section){found.header, found.data, found.data->d_buf};
    return (struct elf_section){0};
}

bool debuginfo_is_call(const struct debuginfo *info, uint64_t address)
{
    const uint64_t at = address - info->text.header.sh_addr;
    return info->text.bytes && at < info->text.header.sh_size &&
           (uint8_t)info->text.bytes[at] == X86_CALL;
}

bool debuginfo_same_data(const struct debuginfo *before, const struct debuginfo *after)
{
    static const char *const names[] = {".rodata", ".data", ".init.data"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const struct elf_section old = debuginfo_section(before, names[i]);
        const struct elf_section new = debuginfo_section(after, names[i]);
        if (old.header.sh_size != new.header.sh_size ||
            (old.bytes && new.bytes &&memcmp(old.bytes, new.bytes, old.header.sh_size) != 0))
            return false;
    }
    return true;
}

struct elf_function {
    const char *name;
    uint64_t address, size;
};

DEFINE_LIST(elf_functions, struct elf_function);

static struct elf_functions functions_of(struct arena *arena, const struct debuginfo *info)
{
    const struct elf_section table = debuginfo_section(info, ".symtab");
    struct elf_functions functions = {0};
    GElf_Sym symbol;
    for (int i = 0; table.bytes && gelf_getsym(table.data, i, &symbol); i++)
        if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_size)
            *LIST_ADD(arena, &functions) = (struct elf_function){
                elf_strptr(dwarf_getelf(info->dwarf), table.header.sh_link, symbol.st_name) ?: "",
                symbol.st_value, symbol.st_size};
    return functions;
}

/* Static functions may share a name, so the size is part of the key. */
static bool add_function(struct map **set, const struct elf_function *function)
{
    AUTO_FREE char *key = xasprintf("%s %zu", function->name, (size_t)function->size);
    return map_add(set, key);
}

void debuginfo_diff_code(const struct debuginfo *before, const struct debuginfo *after,
                         void (*visit)(void *context, uint64_t low, uint64_t high), void *context)
{
    AUTO(arena) *arena = arena_new();
    AUTO(map) *known = NULL;
    const struct elf_functions was = functions_of(arena, before), is = functions_of(arena, after);
    bool in_place = was.count == is.count;
    for (size_t i = 0; i < was.count; i++) {
        add_function(&known, &was.items[i]);
        in_place = in_place && was.items[i].address == is.items[i].address &&
                   was.items[i].size == is.items[i].size;
    }
    LIST_EACH (function, &is)
        if (!in_place && add_function(&known, function))
            visit(context, function->address, function->address + function->size);

    static const char *const names[] = {".text", ".init.text"};
    for (size_t i = 0; in_place && i < COUNT_OF(names); i++) {
        const struct elf_section old = debuginfo_section(before, names[i]);
        const struct elf_section new = debuginfo_section(after, names[i]);
        for (size_t at = 0; old.bytes && at < MIN(old.header.sh_size, new.header.sh_size); at++)
            if (old.bytes[at] != new.bytes[at])
                visit(context, new.header.sh_addr + at, new.header.sh_addr + at + 1);
    }
}
