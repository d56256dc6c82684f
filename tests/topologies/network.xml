<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE topology SYSTEM "hwloc2.dtd">
<topology version="2.0">
  <object type="Machine" os_index="0" cpuset="0x000000ff" complete_cpuset="0x000000ff" nodeset="0x0000000f" complete_nodeset="0x0000000f" allowed_cpuset="0x000000ff" allowed_nodeset="0x0000000f">
    <object type="Package" os_index="0" cpuset="0x0000003f" complete_cpuset="0x0000003f" nodeset="0x00000007" complete_nodeset="0x00000007">
      <object type="Group" cpuset="0x00000003" complete_cpuset="0x00000003" nodeset="0x00000001" complete_nodeset="0x00000001">
        <object type="NUMANode" os_index="0" cpuset="0x00000003" complete_cpuset="0x00000003" nodeset="0x00000001" complete_nodeset="0x00000001" local_memory="1073741824"/>
        <object type="L3Cache" cpuset="0x00000001" complete_cpuset="0x00000001" nodeset="0x00000001" complete_nodeset="0x00000001" cache_size="1048576" depth="3" cache_linesize="64" cache_associativity="0" cache_type="0">
          <object type="PU" os_index="0" cpuset="0x00000001" complete_cpuset="0x00000001" nodeset="0x00000001" complete_nodeset="0x00000001"/>
        </object>
        <object type="L3Cache" cpuset="0x00000002" complete_cpuset="0x00000002" nodeset="0x00000001" complete_nodeset="0x00000001" cache_size="1048576" depth="3" cache_linesize="64" cache_associativity="0" cache_type="0">
          <object type="PU" os_index="1" cpuset="0x00000002" complete_cpuset="0x00000002" nodeset="0x00000001" complete_nodeset="0x00000001"/>
        </object>
        <object type="Bridge" bridge_type="0-1" depth="0" bridge_pci="0000:[10-12]">
          <object type="Bridge" bridge_type="1-1" depth="1" bridge_pci="0000:[11-11]" pci_busid="0000:10:01.0" pci_type="0604 [1000:0001] [0000:0000] 00" pci_link_speed="16">
            <object type="PCIDev" pci_busid="0000:11:00.0" pci_type="0302 [10de:0001] [0000:0000] 00" pci_link_speed="16"/>
            <object type="PCIDev" pci_busid="0000:11:01.0" pci_type="0207 [15b3:0001] [0000:0000] 00" pci_link_speed="16">
              <object type="OSDev" name="mlx5_1" osdev_type="3"><info name="Port1State" value="4"/></object>
            </object>
          </object>
          <object type="Bridge" bridge_type="1-1" depth="1" bridge_pci="0000:[12-12]" pci_busid="0000:10:02.0" pci_type="0604 [1000:0001] [0000:0000] 00" pci_link_speed="16">
            <object type="PCIDev" pci_busid="0000:12:00.0" pci_type="0302 [10de:0001] [0000:0000] 00" pci_link_speed="16"/>
            <object type="PCIDev" pci_busid="0000:12:01.0" pci_type="0207 [15b3:0001] [0000:0000] 00" pci_link_speed="16">
              <object type="OSDev" name="mlx5_0" osdev_type="3"><info name="Port1State" value="4"/></object>
            </object>
          </object>
        </object>
      </object>
      <object type="Group" cpuset="0x0000000c" complete_cpuset="0x0000000c" nodeset="0x00000002" complete_nodeset="0x00000002">
        <object type="NUMANode" os_index="1" cpuset="0x0000000c" complete_cpuset="0x0000000c" nodeset="0x00000002" complete_nodeset="0x00000002" local_memory="1073741824"/>
        <object type="L3Cache" cpuset="0x00000004" complete_cpuset="0x00000004" nodeset="0x00000002" complete_nodeset="0x00000002" cache_size="1048576" depth="3" cache_linesize="64" cache_associativity="0" cache_type="0">
          <object type="PU" os_index="2" cpuset="0x00000004" complete_cpuset="0x00000004" nodeset="0x00000002" complete_nodeset="0x00000002"/>
        </object>
        <object type="L3Cache" cpuset="0x00000008" complete_cpuset="0x00000008" nodeset="0x00000002" complete_nodeset="0x00000002" cache_size="1048576" depth="3" cache_linesize="64" cache_associativity="0" cache_type="0">
          <object type="PU" os_index="3" cpuset="0x00000008" complete_cpuset="0x00000008" nodeset="0x00000002" complete_nodeset="0x00000002"/>
        </object>
        <object type="Bridge" bridge_type="0-1" depth="0" bridge_pci="0000:[20-20]">
          <object type="PCIDev" pci_busid="0000:20:00.0" pci_type="0302 [10de:0001] [0000:0000] 00" pci_link_speed="16"/>
        </object>
        <object type="Bridge" bridge_type="0-1" depth="0" bridge_pci="0000:[30-30]">
          <object type="PCIDev" pci_busid="0000:30:00.0" pci_type="0207 [15b3:0001] [0000:0000] 00" pci_link_speed="16">
            <object type="OSDev" name="mlx5_2" osdev_type="3"><info name="Port1State" value="4"/></object>
          </object>
          <object type="PCIDev" pci_busid="0000:30:01.0" pci_type="0207 [15b3:0001] [0000:0000] 00" pci_link_speed="16">
            <object type="OSDev" name="mlx5_3" osdev_type="3"><info name="Port1State" value="1"/></object>
          </object>
        </object>
      </object>
      <object type="Group" cpuset="0x00000030" complete_cpuset="0x00000030" nodeset="0x00000004" complete_nodeset="0x00000004">
        <object type="NUMANode" os_index="2" cpuset="0x00000030" complete_cpuset="0x00000030" nodeset="0x00000004" complete_nodeset="0x00000004" local_memory="1073741824"/>
        <object type="L3Cache" cpuset="0x00000010" complete_cpuset="0x00000010" nodeset="0x00000004" complete_nodeset="0x00000004" cache_size="1048576" depth="3" cache_linesize="64" cache_associativity="0" cache_type="0">
          <object type="PU" os_index="4" cpuset="0x00000010" complete_cpuset="0x00000010" nodeset="0x00000004" complete_nodeset="0x00000004"/>
        </object>
        <object type="L3Cache" cpuset="0x00000020" complete_cpuset="0x00000020" nodeset="0x00000004" complete_nodeset="0x00000004" cache_size="1048576" depth="3" cache_linesize="64" cache_associativity="0" cache_type="0">
          <object type="PU" os_index="5" cpuset="0x00000020" complete_cpuset="0x00000020" nodeset="0x00000004" complete_nodeset="0x00000004"/>
        </object>
      </object>
    </object>
    <object type="Package" os_index="1" cpuset="0x000000c0" complete_cpuset="0x000000c0" nodeset="0x00000008" complete_nodeset="0x00000008">
      <object type="Group" cpuset="0x000000c0" complete_cpuset="0x000000c0" nodeset="0x00000008" complete_nodeset="0x00000008">
        <object type="NUMANode" os_index="3" cpuset="0x000000c0" complete_cpuset="0x000000c0" nodeset="0x00000008" complete_nodeset="0x00000008" local_memory="1073741824"/>
        <object type="L3Cache" cpuset="0x00000040" complete_cpuset="0x00000040" nodeset="0x00000008" complete_nodeset="0x00000008" cache_size="1048576" depth="3" cache_linesize="64" cache_associativity="0" cache_type="0">
          <object type="PU" os_index="6" cpuset="0x00000040" complete_cpuset="0x00000040" nodeset="0x00000008" complete_nodeset="0x00000008"/>
        </object>
        <object type="L3Cache" cpuset="0x00000080" complete_cpuset="0x00000080" nodeset="0x00000008" complete_nodeset="0x00000008" cache_size="1048576" depth="3" cache_linesize="64" cache_associativity="0" cache_type="0">
          <object type="PU" os_index="7" cpuset="0x00000080" complete_cpuset="0x00000080" nodeset="0x00000008" complete_nodeset="0x00000008"/>
        </object>
        <object type="Bridge" bridge_type="0-1" depth="0" bridge_pci="0000:[40-40]">
          <object type="PCIDev" pci_busid="0000:40:00.0" pci_type="0200 [8086:0001] [0000:0000] 00" pci_link_speed="16">
            <object type="OSDev" name="eth0" osdev_type="2"/>
          </object>
          <object type="PCIDev" pci_busid="0000:40:01.0" pci_type="0200 [15b3:0001] [0000:0000] 00" pci_link_speed="16">
            <object type="OSDev" name="mlx5_4" osdev_type="3"><info name="Port1State" value="4"/></object>
          </object>
        </object>
      </object>
    </object>
  </object>
</topology>
