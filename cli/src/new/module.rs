//! The name of the module that has a protocol's types, in Python or TypeScript.

use std::path::Path;

use enact_compiler::internal::{Analysis, Language};

use super::cast::plain;

/// What a new program has beside that module.
const NEIGHBOURS: &str = "agents deploy main protocols";

/// A file with one of these names would hide Python's own module, or one that the library needs.
const PYTHON_MODULES: &str = "\
    abc aifc aiohappyeyeballs aiohttp aiosignal annotationlib antigravity argparse array ast asynchat asyncio \
    asyncore atexit attr attrs audioop base64 bdb binascii bisect builtins bz2 calendar cgi cgitb chunk cmath cmd \
    code codecs codeop collections colorsys compileall compression concurrent configparser contextlib contextvars \
    copy copyreg crypt csv ctypes curses dataclasses datetime dbm decimal difflib dis distutils doctest email \
    encodings ensurepip enum errno faulthandler fcntl filecmp fileinput fnmatch fractions frozenlist ftplib \
    functools gc genericpath getopt getpass gettext glob graphlib grp gzip hashlib heapq hmac html http idlelib \
    idna imaplib imghdr imp importlib inspect io ipaddress itertools json keyword lib2to3 linecache locale logging \
    lzma mailbox mailcap marshal math mimetypes mmap modulefinder msilib msvcrt multidict multiprocessing netrc \
    nis nntplib nt ntpath nturl2path numbers opcode operator optparse os ossaudiodev pathlib pdb pickle \
    pickletools pipes pkgutil platform plistlib poplib posix posixpath pprint profile propcache pstats pty pwd \
    py_compile pyclbr pydoc pydoc_data pyexpat queue quopri random re readline reprlib resource rlcompleter runpy \
    sched secrets select selectors shelve shlex shutil signal site smtpd smtplib sndhdr socket socketserver spwd \
    sqlite3 sre_compile sre_constants sre_parse ssl stat statistics string stringprep struct subprocess sunau \
    symtable sys sysconfig syslog tabnanny tarfile telnetlib tempfile termios textwrap this threading time timeit \
    tkinter token tokenize tomllib trace traceback tracemalloc tty turtle turtledemo types typing \
    typing_extensions unicodedata unittest urllib uu uuid venv warnings wave weakref webbrowser winreg winsound \
    wsgiref xdrlib xml xmlrpc yarl zipapp zipfile zipimport zlib zoneinfo";

/// That of the .bspl file, with `protocol_` before it if it would not do.
pub(crate) fn module_name(analysis: &Analysis, language: Language) -> String {
    let stem = Path::new(&analysis.sources[0].name).file_stem();
    let is_taken = |name: &str| {
        let is_among = |names: &str| names.split(' ').any(|it| it == name);
        is_among(NEIGHBOURS)
            || language.is_keyword(name)
            || (language == Language::Python && is_among(PYTHON_MODULES))
    };
    let stem = stem.unwrap_or_default().to_string_lossy();
    plain(&stem, '_', "protocol", is_taken)
}
