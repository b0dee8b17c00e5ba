Name:           rdmatool
Version:        2.0.0
Release:        1%{?dist}
Summary:        Show what the RDMA stack of a host is doing

License:        MIT
URL:            https://rdmatool.example
Source0:        %{url}/%{name}-%{version}.tar.gz

BuildRequires:  gcc >= 16
BuildRequires:  make
BuildRequires:  pkgconfig(json-c) >= 0.15
BuildRequires:  pkgconfig(libarchive) >= 3.3.3
BuildRequires:  pkgconfig(zlib) >= 1.2.11
BuildRequires:  pkgconfig(libibumad)
BuildRequires:  pkgconfig(libibverbs)
BuildRequires:  pkgconfig(libmicrohttpd) >= 0.9.71
BuildRequires:  pkgconfig(libmnl) >= 1.0.4
BuildRequires:  pkgconfig(libnl-route-3.0) >= 3.4.0
BuildRequires:  pkgconfig(librdmacm)
BuildRequires:  pkgconfig(ncursesw)
BuildRequires:  python3-devel
BuildRequires:  systemd-rpm-macros
# For the tests
BuildRequires:  util-linux

# These are loaded only when a command needs them.
Requires:       libarchive%{?_isa}
Suggests:       libibumad%{?_isa}
Suggests:       libibverbs%{?_isa}
Suggests:       librdmacm%{?_isa}

%description
rdmatool lists and changes RDMA devices, ports, GIDs and resources such as
queue pairs, and shows which process owns each. It accepts the commands of
iproute2's rdma, and can save a host's state to be read on another machine.

%package exporter
Summary:        Prometheus exporter for RDMA ports, counters and resources

%description exporter
Serves the state and counters of RDMA ports, and the resources that each
process, job or user holds, as Prometheus metrics. Alert rules and a Grafana
dashboard are included.

%package libs
Summary:        Library that lists RDMA devices, ports and resources
Requires:       libarchive%{?_isa}

%description libs
librdmatool gives a program the listings of rdmatool, from the running kernel
or from a capture, with the same fields and filters.

%package devel
Summary:        Development files for librdmatool
Requires:       %{name}-libs%{?_isa} = %{version}-%{release}

%description devel
The header, the pkg-config file and the manual of librdmatool.

%package sos
Summary:        Plugin that adds a capture of the RDMA stack to a sos report
BuildArch:      noarch
Requires:       %{name} = %{version}-%{release}
Requires:       sos >= 4.0
Supplements:    (%{name} and sos)

%description sos
With this plugin, a sos report holds a capture that rdmatool can read on
another machine.

%prep
%autosetup

%build
%configure --docdir=%{_pkgdocdir} --with-libibverbs --with-libibumad --with-ncursesw --with-libmicrohttpd
%make_build

%install
%make_install systemdunitdir=%{_unitdir} sosplugindir=%{python3_sitelib}/sos/report/plugins
# Only an executable file has its dependencies and debugging information extracted.
chmod 755 %{buildroot}%{_libdir}/librdmatool.so.0

%check
# The other tests download kernels, or need bats. With link-time optimisation,
# each of these would compile the whole program again.
%make_build check EXTRA_CFLAGS=-fno-lto TESTS="$(echo tests/unit/*.c)"

%post exporter
%systemd_post rdmatool-exporter.service

%preun exporter
%systemd_preun rdmatool-exporter.service

%postun exporter
%systemd_postun_with_restart rdmatool-exporter.service

%files
%license LICENSE
%doc %{_pkgdocdir}
%{_bindir}/rdmatool
%{_mandir}/man7/rdmatool-fields.7*
%{_mandir}/man8/rdmatool*.8*
%exclude %{_mandir}/man8/rdmatool-exporter.8*
%dir %{_datadir}/bash-completion
%dir %{_datadir}/bash-completion/completions
%{_datadir}/bash-completion/completions/rdmatool
%dir %{_datadir}/fish
%dir %{_datadir}/fish/vendor_completions.d
%{_datadir}/fish/vendor_completions.d/rdmatool.fish
%dir %{_datadir}/zsh
%dir %{_datadir}/zsh/site-functions
%{_datadir}/zsh/site-functions/_rdmatool

%files exporter
%license LICENSE
%{_bindir}/rdmatool-exporter
%{_datadir}/rdmatool/
%{_mandir}/man8/rdmatool-exporter.8*
%{_unitdir}/rdmatool-exporter.service

%files libs
%license LICENSE
%{_libdir}/librdmatool.so.0

%files devel
%{_includedir}/rdmatool/
%{_libdir}/librdmatool.so
%{_libdir}/pkgconfig/librdmatool.pc
%{_mandir}/man3/librdmatool.3*
%{_mandir}/man3/rdmatool_*.3*

%files sos
%pycached %{python3_sitelib}/sos/report/plugins/rdmatool.py

%changelog
* Sat Jan 09 2027 The rdmatool authors <authors@rdmatool.example> - 2.0.0-1
- New upstream release

* Fri Dec 25 2026 The rdmatool authors <authors@rdmatool.example> - 1.1.0-1
- First package
