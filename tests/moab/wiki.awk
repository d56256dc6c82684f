# Reads a reply by the rules of Moab's Wiki format, and prints "ID<tab>ATTRIBUTE<tab>VALUE" lines.
# Fails on whatever Moab would take for an error, or could not read.
function fail(why) {
    print "not Wiki, " why ": " $0 >"/dev/stderr"
    exit 1
}

function end_word(    equals, name) {
    if (word == "")
        return
    if (id == "") {
        if (word in ids)
            fail("the ID is repeated")
        ids[id = word]
    } else {
        if ((equals = index(word, "=")) < 2)
            fail("no attribute in " word)
        name = toupper(substr(word, 1, equals - 1))
        if ((id, name) in said)
            fail(name " is repeated")
        said[id, name]
        print id "\t" name "\t" substr(word, equals + 1)
    }
    word = ""
}

function end_record() {
    end_word()
    if (quote != "")
        fail("a quote is open")
    if (!((id, "STATE") in said))
        fail("no STATE")
    id = ""
}

NR == 1 && /ERROR/ && !/ERROR=/ { fail("it reports a failure") }
/^#/ || /^[ \t]*$/ { next }
{
    for (i = 1; i <= length($0); i++) {
        c = substr($0, i, 1)
        if (c == "\\" && substr($0, i + 1, 1) ~ /[#;:]/)
            word = word substr($0, ++i, 1)
        else if (c == "#")
            end_record()
        else if (c == quote)
            quote = ""
        else if (quote == "" && (c == "\"" || c == "'"))
            quote = c
        else if (quote == "" && c ~ /[ \t;]/)
            end_word()
        else
            word = word c
    }
    end_record()
}
