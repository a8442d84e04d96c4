use super::*;

fn parse_names(list: &str) -> Vec<String> {
    parse_class_list(list).into_iter().map(|entry| entry.name).collect()
}

#[test]
fn students_who_share_a_name_are_separated_by_id() {
    for list in [
        "Name,Student ID,Email\nAna Lopez,4412,a@example.org\nAna Lopez,4413,b@example.org\nAna López,4412,",
        "Ana Lopez\t4412\ta@example.org\nAna Lopez\t4413\tb@example.org",
        "Ana Lopez, 4412, a@example.org\nAna Lopez, 4413, b@example.org",
        "OrgDefinedId,Last Name,First Name,Email\n#4412,Lopez,Ana,a@example.org\n#4413,Lopez,Ana,b@example.org",
    ] {
        let entries = parse_class_list(list)
            .into_iter()
            .map(|entry| format!("{} {} {}", entry.name, entry.id.unwrap(), entry.email.unwrap()));
        assert_eq!(
            entries.collect_vec(),
            ["Ana Lopez 4412 a@example.org", "Ana Lopez 4413 b@example.org"],
            "{list}"
        );
    }
}

#[test]
fn rows_of_one_name_that_differ_in_any_cell_are_two_students() {
    for (list, expected_ids) in [
        ("Ana Lopez,12\nAna Lopez,13", [None, None]),
        ("1. Ana Lopez\n2. Ana Lopez", [None, None]),
        ("Name,UPN\nAna Lopez,K1\nAna Lopez,K2\nana lopez,K2", [None, None]),
        ("Name,Roll No.\nAna Lopez,1\nAna Lopez,2", [Some("1"), Some("2")]),
        ("Ana Lopez,2014,4412\nAna Lopez,2014,4413", [Some("4412"), Some("4413")]),
    ] {
        let entries = parse_class_list(list);
        assert_eq!(entries.iter().map(|entry| entry.id.as_deref()).collect_vec(), expected_ids, "{list}");
    }
}

#[test]
fn spreadsheets_number_format_does_not_change_id() {
    let parse_cell = |cell: &str| parse_class_list(&format!("Name;ID\nAna;{cell}")).remove(0).id;
    for cell in ["4412.0", "4412,00", "4,412", "4\u{a0}412", "４４１２", "'4412"] {
        assert_eq!(parse_cell(cell).as_deref(), Some("4412"), "{cell}");
    }
    for cell in ["#DIV/0!", "#N/A", "-", "2.02E+11"] {
        assert_eq!(parse_cell(cell), None, "{cell}");
    }
    assert_eq!(parse_cell("007").as_deref(), Some("007"));
}

#[test]
fn value_that_students_share_is_not_id() {
    let entries = parse_class_list("Ana,2014\nBen,2014\nCy,2013-05-04");
    assert_eq!(entries, ["Ana", "Ben", "Cy"].map(RosterEntry::from));
}

#[test]
fn canvas_gradebook_gives_only_its_students() {
    let list = "Student,ID,SIS User ID,SIS Login ID,Section,Week 1 (77)\n,,,,,Manual Posting\n    \
                Points Possible,,,,,10.00\n\"Lopez, Ana\",4412,S01,alopez,7B,9\n\"Student, Test\",4499,,0a1b,7B,";
    let other_ids = vec!["S01".to_owned(), "alopez".to_owned()];
    let expected = RosterEntry { id: Some("4412".into()), other_ids, ..RosterEntry::from("Lopez, Ana") };
    assert_eq!(parse_class_list(list), [expected]);
    let split = "LastName,FirstName,ID\n    Points Possible,,\nLopez,Ana,4412\nStudent,Test,4499";
    assert_eq!(parse_names(split), ["Ana Lopez"]);
}

#[test]
fn parses_same_names_from_every_list_format() {
    for list in [
        "Ana Lopez\n\n  Ben   Ito \nAna Lopez",
        "05/01/2027\nAna Lopez\nBen Ito\nPrinted on January 5, 2027",
        "Name,Group\nAna Lopez,7B\nBen Ito,7B\n2027-01-05 10:15,",
        "1. Ana Lopez\n2) Ben Ito",
        "```\n- Ana Lopez\n• Ben Ito\n-----",
        "Ana\tLopez\t4412\tana@example.org\nBen,Ito,4413",
        "First name\tLast name\tID\nAna\tLopez\t4412\nBen\tIto\t4413",
        "Name,Email,\n\"Ana Lopez\",\"ana@example.org\",\nBen Ito,ben@example.org,\n,,",
        "Student;\r\nAna;Lopez\r\nBen;Ito\r\n;",
        "Class 7B\nPrinted on Monday\n\nNAME\nAna Lopez\nBen Ito",
        "sep=;\nSURNAME; First_Name; Group\nLopez; Ana; 7B\nSURNAME; First_Name; Group\nIto; Ben; 7B",
        "Name,Surname,Gender\nAna,Lopez,F\nBen,Ito,M\nTotal,,2",
        "Nom;Prénom;Classe\nLopez;Ana;7B\nIto;Ben;7B",
        "Nombre,Apellido(s),Grupo\nAna,Lopez,7B\nBen,Ito,7B",
        "Teacher's notes|Student name\nshy|Ana Lopez\n|Ben Ito",
    ] {
        assert_eq!(parse_names(list), ["Ana Lopez", "Ben Ito"], "{list}");
    }
    for list in ["\"Lopez, Ana\"\n4413\nStudent 7", "Name\nLopez, Ana\n4413\nStudent 7"] {
        assert_eq!(parse_names(list), ["Lopez, Ana", "4413", "Student 7"]);
    }
}

#[test]
fn header_without_a_name_column_is_not_a_student() {
    assert_eq!(parse_names("Student ID\n4412\n4413"), ["4412", "4413"]);
    assert_eq!(parse_names("Email;Group\nana@school.example;\n"), ["ana@school.example"]);
}
