"""MkDocs hooks. The pages link as they lie in the repository; the site takes in what they link to outside docs/."""

import re
from pathlib import Path

import griffe
from mkdocs.structure.files import File

from exactmarkov.asks.arguments import with_arguments

ROOT = Path(__file__).parents[2]
OUTSIDE = ["README.md", "CHANGELOG.md", "examples/**/*.*", "proofs/README.md", "proofs/*.v"]


def on_files(files, config):
    for path in (path for pattern in OUTSIDE for path in sorted(ROOT.glob(pattern)) if path.suffix != ".pyc"):
        files.append(File(path.relative_to(ROOT).as_posix(), str(ROOT), config.site_dir, config.use_directory_urls))
    return files


def on_page_markdown(markdown, page, config, files):
    if Path(page.file.abs_src_path).is_relative_to(config.docs_dir):
        outside = "](" + "../" * page.file.src_uri.count("/")
        return markdown.replace(f"{outside}../", outside)
    return re.sub(r"\]\(((?:\.\./)*)docs/", r"](\1", markdown)


class AskArguments(griffe.Extension):
    """The reference is built from the source text, so it needs the section that `@ask` adds to a docstring."""

    def on_function_instance(self, *, func, **_):
        if func.docstring and any(each.callable_path.endswith("ask") for each in func.decorators):
            names = [each.name for each in func.parameters][1:]
            func.docstring.value = with_arguments(func.docstring.value, func.name, names)
        if func.docstring and ">>> " in func.docstring.value:
            text, prompt, example = func.docstring.value.partition(">>> ")
            func.docstring.value = f"{text}```pycon\n{prompt}{example}\n```"
