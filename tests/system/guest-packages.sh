# shellcheck shell=bash
# shellcheck disable=SC2016
# load: tolerant
# A kernel in several packages, made here from the stock one as Debian's 7.x and Ubuntu split theirs.

# shellcheck source=tests/guests.sh
source "$ROOT/tests/guests.sh"

RELEASE=$(stock_release)

# pack PART VERSION DEPENDS: packs the folder PART, if any, as debs/PART.deb.
pack() {
    mkdir -p debs "$1/DEBIAN"
    printf '%s\n' "Package: linux-$1-$RELEASE" "Version: $2" "Architecture: amd64" \
        "Depends: $3" "Maintainer: none" "Description: a part" >"$1/DEBIAN/control"
    dpkg-deb -Znone --build "$1" "debs/$1.deb" >/dev/null
}

stock_config() {
    find "$(stock_root)" -type f \( -path '*/boot/config-*' -o -path '*/modules/*/config' \) -print -quit
}

split_as_debian() {
    local home=usr/lib/modules/$RELEASE
    install -D "$(stock_kernel)" "binary/$home/vmlinuz"
    install -D "$(stock_config)" "base/$home/config"
    stock_modules "modules/$home"
    pack base 1-1 kmod
    pack binary 1-1 "linux-base-$RELEASE"
    pack modules 1-1 "linux-base-$RELEASE"
    pack image 1-1 "linux-base-$RELEASE, linux-binary-$RELEASE, linux-modules-$RELEASE"
}

# boots_whole KERNEL: QEMU is given the image, and an initramfs with the modules.
boots_whole() {
    rm -f image.given initramfs.given
    fake_qemu <<<'cp "$(option -kernel "$@")" image.given; cp "$(option -initrd "$@")" initramfs.given; exit 1'
    exits 3 tcpbench run brief.json --kernel "$1"
    cmp image.given "$(stock_kernel)"
    grep -qaE 'modules/[0-9]+-veth' initramfs.given || fail "$1 came without its modules"
}

test_any_of_debians_parts_stands_for_the_whole() {
    local name
    split_as_debian
    echo 'not a package' >debs/other.deb
    for name in debs/{image,binary,modules,base}.deb debs; do boots_whole "$name"; done
}

test_either_of_ubuntus_parts_stands_for_the_whole() {
    install -D "$(stock_kernel)" "image/boot/vmlinuz-$RELEASE"
    install -D "$(stock_config)" "modules/boot/config-$RELEASE"
    stock_modules "modules/lib/modules/$RELEASE"
    pack image 1-1.1+1 "kmod, linux-base (>= 4.5), linux-modules-$RELEASE"
    pack modules 1-1.1 kmod
    boots_whole debs/image.deb
    boots_whole debs/modules.deb
    mv debs/modules.deb .
    exits 2 tcpbench run brief.json --kernel debs/image.deb
    contains stderr "download linux-modules-$RELEASE "
    exits 2 tcpbench run brief.json --kernel modules.deb
    contains stderr "download linux-image-$RELEASE "
}

test_a_missing_part_is_named_and_another_build_of_it_will_not_do() {
    split_as_debian
    pack modules 1-2 "linux-base-$RELEASE"
    exits 2 tcpbench run brief.json --kernel debs/binary.deb
    contains stderr "download linux-modules-$RELEASE (version 1-1)"
    exits 2 tcpbench run brief.json --kernel debs
    contains stderr "more than one kernel"
    rm debs/binary.deb
    exits 2 tcpbench run brief.json --kernel debs/image.deb
    contains stderr "download linux-binary-$RELEASE and linux-modules-$RELEASE"

    cp -r base/usr binary
    exits 3 tcpbench run brief.json --kernel "binary/usr/lib/modules/$RELEASE/vmlinuz"
    contains stderr "veth.ko was not found"

    RELEASE=cloud-amd64 pack image 1-1 "linux-image-9.9-cloud-amd64 (= 1-1)"
    exits 2 tcpbench run brief.json --kernel debs/image.deb
    contains stderr "only depends on linux-image-9.9-cloud-amd64;"
}

# fake_module FILE NAME DEPENDS: an object with only what kbuild puts in a module's .modinfo.
fake_module() {
    printf '%s\0' "name=$2" "depends=$3" "vermagic=$(stock_release) SMP" >modinfo
    objcopy -I binary -O elf64-x86-64 --rename-section .data=.modinfo modinfo "$1"
}

# `depends` spells a module as its file does, and `name` with underscores.
test_a_given_module_is_loaded_after_one_with_a_dash_that_it_needs() {
    fake_module upper.ko upper the-lower
    fake_module the-lower.ko the_lower ""
    fake_qemu <<<'cp "$(option -initrd "$@")" initramfs.given; exit 1'
    exits 3 tcpbench run brief.json --kernel "$(stock_kernel)" --module upper.ko --module the-lower.ko
    grep -aoE 'modules/00[12]-[a-z_]+' initramfs.given | paste -s >order
    contains order $'modules/001-the_lower\tmodules/002-upper'
    exits 2 tcpbench run brief.json --kernel "$(stock_kernel)" --module the-lower.ko -o the-lower.ko
    contains stderr "the-lower.ko is also an input"
}
